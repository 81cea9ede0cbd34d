poolcheck_library(ops STATIC LINK poolcheck_spec)
# Every family's file has the same private names.
set_target_properties(poolcheck_ops PROPERTIES UNITY_BUILD OFF)
