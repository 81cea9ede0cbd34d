#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cost/statistics.hpp"
#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// A kernel, copy or memset, as CUPTI recorded it.
struct Record {
  cost::TimedLaunch timed;
  std::uint32_t correlation = 0;
  std::uint32_t stream = 0;
  std::uint64_t graph_node = 0;   ///< 0 outside a graph.
  std::int64_t stored_bytes = 0;  ///< What a copy or a memset wrote to this device.

  [[nodiscard]] const std::string& name() const { return timed.launch.name; }
  [[nodiscard]] bool is_kernel() const { return timed.launch.resources.has_value(); }
};

/// CUPTI records launches only while one of these lives, so that counters and unmeasured work run
/// untouched. Keeping one across many `record_calls` saves starting and stopping for each.
class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();
};

/// Runs the work `count` times, each from a cold L2, and gives each call's launches in the order
/// in which they started.
std::vector<std::vector<Record>> record_calls(const Work& work, int count);

}  // namespace poolcheck::gpu
