poolcheck_tests(run LINK poolcheck_run)
