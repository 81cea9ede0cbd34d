#pragma once

#include <cuda.h>

#include <string>

namespace poolcheck::gpu {

/// What both of CUPTI's counter interfaces need to know of the current device.
struct ProfilerTarget {
  CUcontext context = nullptr;
  unsigned device = 0;
  std::string chip;
};

/// Starts CUPTI's profiler on first use. Throws Error if it is refused.
const ProfilerTarget& profiler_target();

}  // namespace poolcheck::gpu

/// Declares a CUPTI parameter block, zeroed but for its size.
#define POOLCHECK_PARAMS(Type, name) \
  Type name { Type##_STRUCT_SIZE }

/// The same for a block that has grown since CUPTI 12.8, where `last` ended it. A PyTorch wheel's
/// CUPTI may be older than the headers, and refuses a size that it does not know.
#define POOLCHECK_OLDEST_PARAMS(Type, name, last) \
  Type name { CUPTI_PROFILER_STRUCT_SIZE(Type, last) }
