poolcheck_tests(check LINK poolcheck_run NEEDS poolcheck poolcheck-worker)
