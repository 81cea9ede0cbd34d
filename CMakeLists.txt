cmake_minimum_required(VERSION 3.25)
project(poolcheck VERSION 0.1.0 LANGUAGES CXX)

option(POOLCHECK_STATIC_ONLY "Build only the commands that need neither LibTorch nor CUDA" OFF)
option(POOLCHECK_CUDA "Use the CUDA toolkit if there is one" ON)
option(POOLCHECK_UNITY "Compile the files of each folder in batches" ON)
option(POOLCHECK_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Reading the headers takes longer than compiling any one file. So a file's private names must
# differ from those of the other files in its folder.
set(CMAKE_UNITY_BUILD ${POOLCHECK_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 13)
# The build tree has the installed layout, so the program finds its parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

set(folders base cost spec ops cases draft report evidence run cli)
if(NOT POOLCHECK_STATIC_ONLY)
  list(APPEND folders gpu kernels harness ref inputs judge author check)
endif()
poolcheck_add_folders(src ${folders})
include(cmake/Install.cmake)

if(POOLCHECK_TESTS)
  enable_testing()
  find_package(Catch2 3 REQUIRED)
  include(Catch)
  # clang-tidy looks for its settings beside the batches.
  configure_file(tests/.clang-tidy tests/.clang-tidy COPYONLY)
  poolcheck_add_folders(tests support ${folders})
  if(NOT POOLCHECK_STATIC_ONLY)
    poolcheck_add_folders(tests faults client pairs precision promises)
    poolcheck_add_folders(. bench)
  endif()
endif()
