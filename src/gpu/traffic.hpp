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

/// Replays the work under CUPTI's range profiler, each pass from a cold L2. `written` lacks the
/// bytes of bulk stores, and of copies and memsets, which no instruction counter sees. `requested`
/// lacks those of cp.async, whose own counter gives numbers that change from run to run.
cost::Traffic count_traffic(const Work& work);

struct BulkStores {
  std::int64_t stored = 0;
  std::int64_t reduced = 0;
};

/// They take a pass of their own, which few kernels need.
BulkStores count_bulk_stores(const Work& work);

/// For each kernel that the work launches. Empty unless CUPTI saw just this many.
std::vector<cost::Traffic> count_traffic_by_kernel(const Work& work, std::size_t kernels,
                                                   bool with_bulk_stores);

}  // namespace poolcheck::gpu
