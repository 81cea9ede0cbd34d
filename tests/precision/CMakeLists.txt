poolcheck_tests(precision NEEDS poolcheck poolcheck-worker)
