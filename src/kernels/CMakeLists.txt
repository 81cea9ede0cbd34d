file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/entry\\.cpp$")
# The tests and the tuning program reach the planners through this library.
poolcheck_library(kernel_plans STATIC SOURCES ${sources}
                  LINK poolcheck_kernel_header poolcheck_gpu fmt::fmt Threads::Threads)
# The general paths are also the CPU kernels, and the separable planner tries thousands of
# plans. So both are optimised in every build.
file(GLOB optimised */read.cpp window/separable_*.cpp)
set_source_files_properties(${optimised} PROPERTIES COMPILE_OPTIONS -O2)

file(GLOB_RECURSE device_sources CONFIGURE_DEPENDS *.cuh)
poolcheck_embed(poolcheck_kernel_plans kernel_sources ${device_sources}
  common/portable.hpp common/images.hpp common/pooling.hpp common/tiling.hpp common/team.hpp
  window/window.hpp window/tile.hpp window/separable.hpp
  adaptive/bins.hpp bilinear/sample.hpp
  binary/ops.hpp binary/broadcast.hpp binary/stream.hpp)

poolcheck_library(kernels SHARED SOURCES common/entry.cpp PRIVATE_LINK poolcheck_kernel_plans)
set_target_properties(poolcheck_kernel_plans poolcheck_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden)
# `run --record` refuses a library that is older than any of its sources.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS *)
set_property(TARGET poolcheck_kernels APPEND PROPERTY LINK_DEPENDS ${all_sources})
