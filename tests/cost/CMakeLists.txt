poolcheck_tests(cost LINK poolcheck_report NEEDS poolcheck)
