# conda's libraries need conda's C++ runtime, which may be newer than the compiler's own.
# link_directories would drop such a folder for conda's compiler, which searches it last.
function(poolcheck_use_runtime_in folder)
  if(EXISTS ${folder}/libstdc++.so)
    file(REAL_PATH ${folder} folder)
    add_link_options(-L${folder})
  endif()
endfunction()

if(SKBUILD)
  # Under pip, the small libraries come from the environment or the system if all are there.
  cmake_path(SET environment NORMALIZE ${Python_EXECUTABLE}/../..)
  list(APPEND CMAKE_PREFIX_PATH ${environment})
  find_file(POOLCHECK_HAS_CLI11 CLI/CLI.hpp NO_CACHE)
  find_file(POOLCHECK_HAS_DLPACK dlpack/dlpack.h NO_CACHE)
  find_file(POOLCHECK_HAS_FMT fmt/base.h NO_CACHE)
  find_file(POOLCHECK_HAS_JSON nlohmann/json.hpp NO_CACHE)
  find_file(POOLCHECK_HAS_YAML yaml-cpp/yaml.h NO_CACHE)
  if(NOT (POOLCHECK_HAS_CLI11 AND POOLCHECK_HAS_DLPACK AND POOLCHECK_HAS_FMT AND POOLCHECK_HAS_JSON
          AND POOLCHECK_HAS_YAML))
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/setup.sh --only-libraries
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()

# What scripts/setup.sh or `make bundle` left here comes before the system's.
foreach(folder bundle env)
  if(EXISTS ${PROJECT_SOURCE_DIR}/.deps/${folder})
    file(REAL_PATH ${PROJECT_SOURCE_DIR}/.deps/${folder} local_prefix)
    list(PREPEND CMAKE_PREFIX_PATH ${local_prefix})
  endif()
endforeach()

find_package(CLI11 2.3 REQUIRED)
# Not its CMake package, which holds an absolute path and so cannot travel in the bundle.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_package(fmt 10 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(yaml-cpp 0.8 REQUIRED)
find_package(Threads REQUIRED)
poolcheck_use_runtime_in(${fmt_DIR}/../..)

add_library(poolcheck_kernel_header INTERFACE)
target_include_directories(poolcheck_kernel_header INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(poolcheck_kernel_header SYSTEM INTERFACE ${DLPACK_INCLUDE_DIR})

if(POOLCHECK_STATIC_ONLY)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/LibTorch.cmake)

if(POOLCHECK_CUDA)
  # scripts/setup.sh installs a toolkit only where the system's does not suit.
  if(EXISTS ${local_prefix}/bin/nvcc AND NOT DEFINED CUDAToolkit_ROOT)
    set(CUDAToolkit_ROOT ${local_prefix})
  endif()
  find_package(CUDAToolkit 12.8)
endif()
if(CUDAToolkit_FOUND)
  set(cupti_hints ${CUDAToolkit_LIBRARY_DIR}/.. ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI)
  find_path(CUPTI_INCLUDE_DIR cupti_range_profiler.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${cupti_hints}
            PATH_SUFFIXES include REQUIRED)
  find_library(CUPTI_LIBRARY cupti HINTS ${cupti_hints} PATH_SUFFIXES lib64 lib REQUIRED)
elseif(POOLCHECK_CUDA)
  set(found "No CUDA toolkit was found")
  if(CUDAToolkit_VERSION)
    set(found "The CUDA toolkit is ${CUDAToolkit_VERSION}")
  endif()
  message(WARNING "Building for the CPU alone. ${found}, and a GPU needs 12.8 or later.")
  # The next run looks again, in case one has been installed.
  unset(CUDAToolkit_NVCC_EXECUTABLE CACHE)
  unset(CUDAToolkit_BIN_DIR CACHE)
endif()
