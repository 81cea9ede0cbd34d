poolcheck_library(cases STATIC LINK poolcheck_ops)
