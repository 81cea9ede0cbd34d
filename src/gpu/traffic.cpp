#include "gpu/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gpu/range_profiler.hpp"

namespace poolcheck::gpu {
namespace {

using cost::Traffic;

struct Metric {
  const char* name;
  std::int64_t Traffic::* adds_to;
  int bytes_each = 1;
};

constexpr int kSector = 32;
// On Hopper they take two passes. Some chips spell the DRAM counters with `op`.
constexpr auto kMetrics = std::to_array<Metric>({
    {"dram__bytes_read.sum", &Traffic::read},
    {"dram__bytes_op_read.sum", &Traffic::read},
    {"dram__bytes_write.sum", &Traffic::dram_written},
    {"dram__bytes_op_write.sum", &Traffic::dram_written},
    {"smsp__sass_data_bytes_mem_global_op_st.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_atom.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_red.sum", &Traffic::written},
    {"smsp__sass_data_bytes_mem_global_op_ld.sum", &Traffic::requested},
    {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", &Traffic::l1_read, kSector},
    {"lts__t_sectors_srcunit_tex_op_read.sum", &Traffic::l2_read, kSector},
    {"lts__t_sectors_srcunit_tex_op_write.sum", &Traffic::l2_written, kSector},
});
constexpr std::array kBulkMetrics = {"l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum",
                                     "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum"};

const std::vector<Metric>& metrics_of_chip() {
  static const auto metrics = [] {
    std::vector<Metric> found;
    std::ranges::copy_if(kMetrics, std::back_inserter(found), chip_has, &Metric::name);
    // A reading with no counter behind it would come out as 0.
    for (const Metric& wanted : kMetrics) {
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

/// Null before Hopper, which has no bulk stores.
MetricSet* bulk_metrics() {
  if (!std::ranges::all_of(kBulkMetrics, chip_has)) return nullptr;
  static MetricSet set({kBulkMetrics.begin(), kBulkMetrics.end()});
  return &set;
}

Traffic as_traffic(const MetricSet::Values& values) {
  Traffic traffic;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Metric& metric = metrics_of_chip()[i];
    traffic.*metric.adds_to += values[i] * metric.bytes_each;
  }
  return traffic;
}

}  // namespace

Traffic count_traffic(const Work& work) { return as_traffic(traffic_metrics().read(work)); }

BulkStores count_bulk_stores(const Work& work) {
  if (bulk_metrics() == nullptr) return {};
  const MetricSet::Values values = bulk_metrics()->read(work);
  return {values[0], values[1]};
}

std::vector<Traffic> count_traffic_by_kernel(const Work& work, std::size_t kernels,
                                             bool with_bulk_stores) {
  std::vector<Traffic> each;
  std::ranges::transform(traffic_metrics().read_each_kernel(work, kernels),
                         std::back_inserter(each), as_traffic);
  if (each.empty() || !with_bulk_stores || bulk_metrics() == nullptr) return each;
  const auto bulk = bulk_metrics()->read_each_kernel(work, kernels);
  each.resize(bulk.size());
  for (std::size_t i = 0; i < bulk.size(); ++i) each[i].written += bulk[i][0] + bulk[i][1];
  return each;
}

}  // namespace poolcheck::gpu
