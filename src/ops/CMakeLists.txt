poolcheck_library(ops STATIC LINK poolcheck_spec)
