#include "gpu/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gpu/range_profiler.hpp"

namespace poolcheck::gpu {
namespace {

using Traffic = CountedTraffic;

struct Metric {
  const char* name;
  std::int64_t Traffic::* adds_to;
  int bytes_each = 1;
};

constexpr int kSector = 32;
// On Hopper they take two passes. A chip has the ones that apply to it: bulk stores came with
// Hopper, and some chips spell the DRAM counters with `op`.
constexpr auto kMetrics = std::to_array<Metric>({
    {"dram__bytes_read.sum", &Traffic::read},
    {"dram__bytes_op_read.sum", &Traffic::read},
    {"dram__bytes_write.sum", &Traffic::dram_written},
    {"dram__bytes_op_write.sum", &Traffic::dram_written},
    {"smsp__sass_data_bytes_mem_global_op_st.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_atom.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_red.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_ld.sum", &Traffic::requested},
    {"smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ld.sum", &Traffic::l1_read, kSector},
    {"smsp__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ldgsts.sum", &Traffic::l1_read, kSector},
    {"l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum", &Traffic::written_in_bulk},
    {"l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum", &Traffic::reduced_in_bulk},
    {"lts__t_sectors_srcunit_tex_op_read.sum", &Traffic::l2_read, kSector},
    {"lts__t_sectors_srcunit_tex_op_write.sum", &Traffic::l2_written, kSector},
});

const std::vector<Metric>& metrics_of_chip() {
  static const auto metrics = [] {
    std::vector<Metric> found;
    std::ranges::copy_if(kMetrics, std::back_inserter(found), chip_has, &Metric::name);
    // A reading with no counter behind it would come out as 0. These three need none.
    for (const Metric& wanted : kMetrics) {
      if (wanted.adds_to == &Traffic::written_in_bulk ||
          wanted.adds_to == &Traffic::reduced_in_bulk || wanted.adds_to == &Traffic::l1_read)
        continue;
      if (std::ranges::count(found, wanted.adds_to, &Metric::adds_to) == 0) {
        throw MissingCounter(fmt::format("this GPU has no counter {}", wanted.name));
      }
    }
    return found;
  }();
  return metrics;
}

MetricSet& traffic_metrics() {
  static MetricSet set = [] {
    std::vector<const char*> names;
    std::ranges::transform(metrics_of_chip(), std::back_inserter(names), &Metric::name);
    return MetricSet(std::move(names));
  }();
  return set;
}

Traffic as_traffic(const MetricSet::Values& values) {
  Traffic traffic;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Metric& metric = metrics_of_chip()[i];
    traffic.*metric.adds_to += values[i] * metric.bytes_each;
  }
  traffic.written_in_bulk += traffic.reduced_in_bulk;
  traffic.written += traffic.written_in_bulk;
  return traffic;
}

}  // namespace

void choose_traffic_metrics() { traffic_metrics(); }

Traffic count_traffic(const Work& work) { return as_traffic(traffic_metrics().read(work)); }

std::vector<Traffic> count_traffic_by_kernel(const Work& work, std::size_t kernels) {
  std::vector<Traffic> each;
  std::ranges::transform(traffic_metrics().read_each_kernel(work, kernels),
                         std::back_inserter(each), as_traffic);
  return each;
}

}  // namespace poolcheck::gpu
