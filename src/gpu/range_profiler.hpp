// CUPTI's range profiler, which reads the GPU's hardware counters.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// Whether this chip has the counter behind a metric such as `dram__bytes_read.sum`.
bool chip_has(std::string_view metric);

/// Some metrics, and the passes in which CUPTI reads them. Making one takes up to 0.7 s.
/// A process can have only one: a profiler goes on reading the metrics that it read first.
class MetricSet {
 public:
  explicit MetricSet(std::vector<const char*> names);

  using Values = std::vector<std::int64_t>;  ///< One for each name.

  /// Runs the work once for each pass, from a cold L2.
  Values read(const Work& work);
  /// For each kernel that the work launches, which then run one at a time. Empty unless CUPTI saw
  /// just this many.
  std::vector<Values> read_each_kernel(const Work& work, std::size_t kernels);

 private:
  std::vector<Values> collect(const Work& work, std::optional<std::size_t> kernels);

  std::vector<const char*> names_;
  std::vector<std::uint8_t> config_;
};

}  // namespace poolcheck::gpu
