#pragma once

#include <vector>

#include "cost/ceilings.hpp"
#include "gpu/jit.hpp"

namespace poolcheck::gpu {

/// One kernel of ceilings.cuh, for a GPU of this architecture. Apart, they compile side by side.
Source ceiling_source(const char* kernel, int architecture);

/// One of those kernels.
struct RateProbe {
  const char* kernel;
  cost::ArithmeticKind kind;
  int flops;  ///< Of one instruction, for each thread.
  int first_architecture;
  int last_architecture;
};

/// Those that this architecture can run, and that may reach its fastest rate.
std::vector<RateProbe> rate_probes(int architecture);

}  // namespace poolcheck::gpu
