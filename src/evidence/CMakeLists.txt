poolcheck_library(evidence STATIC LINK poolcheck_report)
