# The Python client, the pytest plugin and the set-up script are tested with pytest.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file ${files})
  add_test(NAME "client: ${file}" WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${POOLCHECK_PYTHON} -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties("client: ${file}" PROPERTIES
    SKIP_REGULAR_EXPRESSION "No module named pytest"
    ENVIRONMENT "POOLCHECK_CACHE=${PROJECT_BINARY_DIR}/cache;CUDA_VISIBLE_DEVICES=-1"
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/share/poolcheck/python)
endforeach()
