poolcheck_tests(inputs LINK poolcheck_inputs)
