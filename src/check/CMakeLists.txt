file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
poolcheck_library(check STATIC SOURCES ${sources}
  LINK poolcheck_harness poolcheck_cases poolcheck_report poolcheck_spec poolcheck_cost
  PRIVATE_LINK poolcheck_author poolcheck_inputs poolcheck_judge Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE machine.cpp PROPERTY COMPILE_DEFINITIONS POOLCHECK_VERSION="${PROJECT_VERSION}")

add_executable(poolcheck-worker main.cpp)
target_link_libraries(poolcheck-worker PRIVATE poolcheck_check Threads::Threads)
add_dependencies(poolcheck-worker poolcheck_kernels poolcheck_python)
if(TARGET poolcheck-compiler)
  add_dependencies(poolcheck-worker poolcheck-compiler)
endif()

# What users' kernels need at run time lies in the build tree as it does once installed.
configure_file(${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h ${PROJECT_BINARY_DIR}/include/dlpack/dlpack.h COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/include/poolcheck/kernel.h
               ${PROJECT_BINARY_DIR}/include/poolcheck/kernel.h COPYONLY)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/python/*.py)
foreach(script ${scripts})
  configure_file(${PROJECT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR}/share/poolcheck/${script} COPYONLY)
endforeach()
