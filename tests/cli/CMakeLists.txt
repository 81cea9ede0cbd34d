set(sources commands_test.cpp pool_test.cpp supervisor_test.cpp)
if(NOT POOLCHECK_STATIC_ONLY)
  list(APPEND sources run_test.cpp)
endif()
poolcheck_tests(cli SOURCES ${sources} LINK poolcheck_cli NEEDS product)
target_compile_definitions(cli_tests PRIVATE
  POOLCHECK_VERSION="${PROJECT_VERSION}" POOLCHECK_CPACK="${CMAKE_CPACK_COMMAND}")
