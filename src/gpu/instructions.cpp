#include "gpu/instructions.hpp"

#include <cupti_sass_metrics.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>

#include "cost/opcodes.hpp"
#include "gpu/device.hpp"
#include "gpu/disassembly.hpp"
#include "gpu/profiler.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

/// For each cubin and function, how many threads executed each offset that CUPTI patched.
using Counts =
    std::map<std::pair<std::uint32_t, std::string>, std::map<std::uint32_t, std::int64_t>>;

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
        counts[{record.cubinCrc, record.functionName}][record.pcOffset] +=
            static_cast<std::int64_t>(instance.value);
      }
    }
    return counts;
  }

 private:
  CUcontext context_ = profiler_target().context;
};

Counts run_patched(const Work& work) {
  const Patching patching;
  work.call();
  synchronize();
  return patching.take();
}

/// Of a kernel with a function that is not inlined, CUPTI patches that function alone, and gives
/// its counts the kernel's name.
void require_whole(const Counts& counts, std::span<const std::string> kernels) {
  const auto refusal = [](const std::string& kernel) {
    return Error(fmt::format(
        "CUPTI did not count the instructions of {}; inlining its functions may help", kernel));
  };
  for (const auto& [where, executed] : counts) {
    if (!executed.contains(0)) throw refusal(where.second);
  }
  const auto functions = counts | std::views::keys | std::views::values;
  for (const std::string& kernel : kernels) {
    if (std::ranges::find(functions, kernel) == functions.end()) throw refusal(kernel);
  }
}

}  // namespace

cost::Arithmetic count_instructions(const Work& work, std::span<const std::string> kernels) {
  if (work.prepare) work.prepare();
  synchronize();
  LaunchedCode code;
  const Counts counts = run_patched(work);
  require_whole(counts, kernels);
  cost::Arithmetic total;
  for (const auto& [where, executed] : counts) {
    const auto& [crc, name] = where;
    if (executed.at(0) == 0) continue;
    const Function function = code.disassemble(crc, name);
    for (const auto& [offset, threads] : executed) {
      if (threads == 0) continue;
      if (!function.listing.contains(function.start + offset)) {
        throw Error(fmt::format("the disassembly of {} has no instruction at {:#x}", name, offset));
      }
      cost::tally(total, function.listing, function.start + offset, threads);
    }
  }
  return total;
}

}  // namespace poolcheck::gpu
