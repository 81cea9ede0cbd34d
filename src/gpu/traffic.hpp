#pragma once

#include <vector>

#include "gpu/device.hpp"
#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// This GPU has no counter for one of the readings. Its other counters may still work.
class MissingCounter : public Error {
 public:
  using Error::Error;
};

struct CountedTraffic : cost::Traffic {
  std::int64_t reduced_in_bulk = 0;  ///< A part of `written_in_bulk`.
};

/// What the first `count_traffic` would begin with.
void choose_traffic_metrics();

/// Replays the work under CUPTI's range profiler, each pass from a cold L2. `written` lacks the
/// bytes of copies and memsets, which no instruction counter sees. `requested` lacks those of
/// cp.async, whose own counter gives numbers that change from run to run.
CountedTraffic count_traffic(const Work& work);

/// For each kernel that the work launches. Empty unless CUPTI saw just this many.
std::vector<CountedTraffic> count_traffic_by_kernel(const Work& work, std::size_t kernels);

}  // namespace poolcheck::gpu
