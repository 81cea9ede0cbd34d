# Shared, so that a process has one CUPTI session however many of its libraries measure.
if(NOT CUDAToolkit_FOUND)
  poolcheck_library(gpu SHARED SOURCES no_cuda.cpp LINK poolcheck_cost)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(no_cuda|compiler_main)\\.cpp$")
# Not the driver's libcuda: the worker must start on a machine that has none.
poolcheck_library(gpu SHARED SOURCES ${sources} LINK poolcheck_cost
                  PRIVATE_LINK CUDA::cudart ${CUDA_nvrtc_LIBRARY} ${CUPTI_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(poolcheck_gpu SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
target_compile_definitions(poolcheck_gpu PRIVATE
  POOLCHECK_CUDA_INCLUDE="${toolkit_headers}" POOLCHECK_CUDA_BIN="${CUDAToolkit_BIN_DIR}")
poolcheck_embed(poolcheck_gpu probes probes.cuh)
poolcheck_embed(poolcheck_gpu ceilings ceilings.cuh)

add_executable(poolcheck-compiler compiler_main.cpp)
target_link_libraries(poolcheck-compiler PRIVATE poolcheck_gpu)
