file(GLOB sources CONFIGURE_DEPENDS *.cpp)
poolcheck_library(harness STATIC SOURCES ${sources}
                  LINK poolcheck_base poolcheck_gpu poolcheck_kernel_header)
poolcheck_embed(poolcheck_harness sweep_sources image.hpp sweeps.cuh)
# These loops pass over every byte of every tensor: unoptimised, they would outlast the kernels.
set_source_files_properties(cpu_memory.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The harness for Python. PyTorch has by then loaded a C++ runtime and a CUDA runtime, which may be
# older than the build's. So this module has its own copies where it can, and hides them.
add_library(poolcheck_python MODULE python/entry.cpp
            $<TARGET_OBJECTS:poolcheck_harness> $<TARGET_OBJECTS:poolcheck_gpu>)
get_target_property(gpu_needs poolcheck_gpu LINK_LIBRARIES)
if(TARGET CUDA::cudart_static)
  list(TRANSFORM gpu_needs REPLACE "^CUDA::cudart$" CUDA::cudart_static)
endif()
target_link_libraries(poolcheck_python PRIVATE poolcheck_kernel_header ${gpu_needs})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map)
target_link_options(poolcheck_python PRIVATE LINKER:--version-script=${exports})
set_property(TARGET poolcheck_python PROPERTY LINK_DEPENDS ${exports})
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ POOLCHECK_HAS_STATIC_CXX_RUNTIME)
if(POOLCHECK_HAS_STATIC_CXX_RUNTIME)
  target_link_options(poolcheck_python PRIVATE -static-libstdc++)
endif()
