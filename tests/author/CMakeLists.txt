poolcheck_tests(author NEEDS product)
target_compile_definitions(author_tests PRIVATE POOLCHECK_PYTHON="${POOLCHECK_PYTHON}")
