# Each folder of src/ has one job and is one library; tests/ mirrors them.

function(poolcheck_add_folders parent)
  foreach(folder ${ARGN})
    if(EXISTS ${PROJECT_SOURCE_DIR}/${parent}/${folder}/CMakeLists.txt)
      add_subdirectory(${parent}/${folder})
    endif()
  endforeach()
endfunction()

# poolcheck_library(folder STATIC|SHARED [SOURCES ...] [LINK ...] [PRIVATE_LINK ...])
# Builds poolcheck_<folder>, by default from every .cpp file under the current folder.
function(poolcheck_library folder type)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK;PRIVATE_LINK" ${ARGN})
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(poolcheck_${folder} ${type} ${arg_SOURCES})
  target_include_directories(poolcheck_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(poolcheck_${folder} PUBLIC ${arg_LINK} PRIVATE ${arg_PRIVATE_LINK})
endfunction()

# poolcheck_libtorch_library(folder [SOURCES ...] [LINK ...])
function(poolcheck_libtorch_library folder)
  # Without it, ATen's operators bring in the declarations of all its functions.
  add_compile_definitions(AT_PER_OPERATOR_HEADERS)
  poolcheck_library(${folder} STATIC ${ARGN} poolcheck_libtorch)
endfunction()

# poolcheck_tests(folder [SOURCES ...] [LINK ...] [NEEDS targets...])
# Builds tests/<folder>_tests, by default from the current folder's *_test.cpp files.
function(poolcheck_tests folder)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK;NEEDS" ${ARGN})
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS *_test.cpp)
  endif()
  add_executable(${folder}_tests ${arg_SOURCES})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Optimising tests costs more time than it saves.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE poolcheck_support Catch2::Catch2WithMain ${arg_LINK})
  if(arg_NEEDS)
    add_dependencies(${folder}_tests ${arg_NEEDS})
  endif()
  set(environment ENVIRONMENT POOLCHECK_CACHE=${PROJECT_BINARY_DIR}/cache)
  # The other tests see no GPU, so that they do the same on any machine.
  catch_discover_tests(${folder}_tests TEST_SPEC "~[gpu]" TEST_PREFIX "${folder}: " DISCOVERY_MODE PRE_TEST
                       PROPERTIES ${environment} ENVIRONMENT_MODIFICATION CUDA_VISIBLE_DEVICES=set:-1)
  # A GPU's counters serve one process at a time, so these make the longest chain and start first.
  catch_discover_tests(${folder}_tests TEST_SPEC "[gpu]" TEST_PREFIX "${folder} (GPU): " DISCOVERY_MODE PRE_TEST
                       PROPERTIES ${environment} RESOURCE_LOCK gpu COST 1000)
endfunction()

# poolcheck_embed(target name files...)
# Lets the target `#include "<name>.inc"`, a list of {"path under src/", "text"} pairs for NVRTC.
function(poolcheck_embed target name)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
  set(pairs "")
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src OUTPUT_VARIABLE relative)
    # NVRTC finds no name that climbs, so a file outside src/ goes by its path in the project.
    string(REPLACE "../" "" relative ${relative})
    file(READ ${file} text)
    string(APPEND pairs "{\"${relative}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(WRITE ${output}.new "${pairs}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
