#include "gpu/instructions.hpp"

#include <cupti_sass_metrics.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "cost/launches.hpp"
#include "cost/opcodes.hpp"
#include "gpu/device.hpp"
#include "gpu/launch_watch.hpp"
#include "gpu/profiler.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

/// For each cubin and function, how many threads executed each offset that CUPTI patched.
using Counts = std::map<std::pair<std::uint32_t, std::string>, cost::Executed>;

/// Once a process, and never undone: a second configuration fails, and then breaks timing too.
bool configure() {
  POOLCHECK_PARAMS(CUpti_SassMetrics_GetProperties_Params, find);
  find.pChipName = profiler_target().chip.c_str();
  find.pMetricName = "smsp__sass_thread_inst_executed_pred_on";
  POOLCHECK_CALL(cuptiSassMetricsGetProperties, &find);

  CUpti_SassMetrics_Config metric{find.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
  POOLCHECK_PARAMS(CUpti_SassMetricsSetConfig_Params, config);
  config.numOfMetricConfig = 1;
  config.pConfigs = &metric;
  config.deviceIndex = profiler_target().device;
  POOLCHECK_CALL(cuptiSassMetricsSetConfig, &config);
  return true;
}

/// While it lives, each kernel is patched at its launch to count its instructions.
class Patching {
 public:
  Patching() {
    [[maybe_unused]] static const bool configured = configure();
    POOLCHECK_PARAMS(CUpti_SassMetricsEnable_Params, enable);
    enable.ctx = context_;
    enable.enableLazyPatching = 1;
    POOLCHECK_CALL(cuptiSassMetricsEnable, &enable);
  }
  Patching(const Patching&) = delete;
  Patching& operator=(const Patching&) = delete;
  ~Patching() {
    POOLCHECK_PARAMS(CUpti_SassMetricsDisable_Params, disable);
    disable.ctx = context_;
    cuptiSassMetricsDisable(&disable);
  }

  /// Of the functions that ran since the last time.
  [[nodiscard]] Counts take() const {
    POOLCHECK_PARAMS(CUpti_SassMetricsGetDataProperties_Params, size);
    size.ctx = context_;
    POOLCHECK_CALL(cuptiSassMetricsGetDataProperties, &size);
    if (size.numOfPatchedInstructionRecords == 0) return {};

    std::vector<CUpti_SassMetrics_Data> records(size.numOfPatchedInstructionRecords);
    std::vector<CUpti_SassMetrics_InstanceValue> values(records.size() * size.numOfInstances);
    for (std::size_t i = 0; i < records.size(); ++i) {
      records[i].structSize = sizeof(CUpti_SassMetrics_Data);
      records[i].pInstanceValues = &values[i * size.numOfInstances];
    }
    POOLCHECK_PARAMS(CUpti_SassMetricsFlushData_Params, flush);
    flush.ctx = context_;
    flush.numOfPatchedInstructionRecords = records.size();
    flush.numOfInstances = size.numOfInstances;
    flush.pMetricsData = records.data();
    POOLCHECK_CALL(cuptiSassMetricsFlushData, &flush);

    Counts counts;
    for (const CUpti_SassMetrics_Data& record : records) {
      for (const auto& instance : std::span(record.pInstanceValues, size.numOfInstances)) {
        if (instance.value == 0) continue;
        counts[{record.cubinCrc, record.functionName}][record.pcOffset] +=
            static_cast<std::int64_t>(instance.value);
      }
    }
    return counts;
  }

 private:
  CUcontext context_ = profiler_target().context;
};

/// One part for each launch if `apart`; else a single part.
std::vector<Counts> run_patched(const Work& work, bool apart) {
  const Patching patching;
  std::vector<Counts> parts;
  const auto take = [&] {
    if (Counts counts = patching.take(); !counts.empty()) parts.push_back(std::move(counts));
  };
  if (apart) {
    watch_launches(work.call, [] {}, take);
  } else {
    work.call();
  }
  synchronize();
  take();
  return parts;
}

/// Of a kernel with a function that is not inlined, CUPTI patches that function alone, and gives
/// its counts the kernel's name. Such a kernel is passed over if its code holds no FLOP at all.
void require_whole(std::span<Counts> parts, const LaunchedCode& code,
                   std::span<const std::string> kernels) {
  std::set<std::string> uncounted(kernels.begin(), kernels.end());
  for (Counts& part : parts) {
    std::erase_if(part, [](const auto& entry) { return !entry.second.contains(0); });
    for (const auto& [where, executed] : part) uncounted.erase(where.second);
  }
  for (const std::string& kernel : uncounted) {
    cost::Arithmetic listed;
    cost::tally_each_once(listed, code.disassemble(kernel).listing);
    if (listed.flops == 0 && listed.unknown_opcodes.empty()) continue;
    throw Error(
        fmt::format("CUPTI did not count the instructions of {}; inlining its functions may help",
                    cost::readable_name(kernel)));
  }
}

/// Adds a function's instructions to `total`. Gives its FLOPs, unless some are not known.
std::optional<std::int64_t> add_function(cost::Arithmetic& total, const std::string& name,
                                         const Function& function, const cost::Executed& counts) {
  cost::Executed executed;
  for (const auto& [offset, threads] : counts) {
    if (!function.listing.contains(function.start + offset)) {
      throw Error(fmt::format("the disassembly of {} has no instruction at {:#x}", name, offset));
    }
    executed[function.start + offset] = threads;
  }
  const auto unknown = [&] {
    const auto found = total.other_by_class.find("unknown");
    return found == total.other_by_class.end() ? 0 : found->second;
  };
  const std::int64_t flops_before = total.flops;
  const std::int64_t unknown_before = unknown();
  cost::tally(total, function.listing, executed);
  return unknown() == unknown_before ? std::optional(total.flops - flops_before) : std::nullopt;
}

}  // namespace

InstructionCounts count_instructions(const Work& work, const LaunchedCode& code,
                                     std::span<const std::string> kernels, bool in_sequence) {
  if (work.prepare) work.prepare();
  synchronize();
  // CUPTI sums over the launches of a function, unless the counts are taken after each.
  const bool repeats = std::set(kernels.begin(), kernels.end()).size() < kernels.size();
  std::vector<Counts> parts = run_patched(work, repeats && in_sequence);
  require_whole(parts, code, kernels);

  InstructionCounts result;
  std::map<Counts::key_type, Function> functions;
  std::map<std::string, std::vector<std::optional<std::int64_t>>> flops_by_name;
  for (const Counts& part : parts) {
    for (const auto& [where, executed] : part) {
      const auto& [crc, name] = where;
      if (!functions.contains(where)) functions[where] = code.disassemble(name, crc);
      flops_by_name[name].push_back(add_function(result.total, name, functions[where], executed));
    }
  }
  std::map<std::string, std::size_t> seen;
  for (const std::string& kernel : kernels) {
    const auto& flops = flops_by_name[kernel];
    const bool one_each = std::cmp_equal(flops.size(), std::ranges::count(kernels, kernel));
    result.flops.push_back(flops.empty() ? 0 : one_each ? flops[seen[kernel]++] : std::nullopt);
  }
  return result;
}

}  // namespace poolcheck::gpu
