poolcheck_tests(promises LINK poolcheck_evidence NEEDS product)
