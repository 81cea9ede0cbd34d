poolcheck_tests(draft LINK poolcheck_draft)
