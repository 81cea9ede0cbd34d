poolcheck_library(run STATIC LINK poolcheck_evidence Threads::Threads)
