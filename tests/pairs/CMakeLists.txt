poolcheck_tests(pairs NEEDS poolcheck poolcheck-worker)
