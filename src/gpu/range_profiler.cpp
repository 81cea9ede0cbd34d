#include "gpu/range_profiler.hpp"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "gpu/device.hpp"
#include "gpu/launch_watch.hpp"
#include "gpu/probes.hpp"
#include "gpu/profiler.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

using Image = std::vector<std::uint8_t>;

Image read_availability() {
  POOLCHECK_OLDEST_PARAMS(CUpti_Profiler_GetCounterAvailability_Params, available,
                          pCounterAvailabilityImage);
  available.ctx = profiler_target().context;
  POOLCHECK_CALL(cuptiProfilerGetCounterAvailability, &available);
  Image image(available.counterAvailabilityImageSize);
  available.pCounterAvailabilityImage = image.data();
  POOLCHECK_CALL(cuptiProfilerGetCounterAvailability, &available);
  return image;
}

CUpti_Profiler_Host_Object* start_host() {
  // A host object reads it long after it is made.
  static const Image availability = read_availability();
  POOLCHECK_PARAMS(CUpti_Profiler_Host_Initialize_Params, start);
  start.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  start.pChipName = profiler_target().chip.c_str();
  start.pCounterAvailabilityImage = availability.data();
  POOLCHECK_CALL(cuptiProfilerHostInitialize, &start);
  return start.pHostObject;
}

CUpti_Profiler_Host_Object* host() {
  static CUpti_Profiler_Host_Object* const instance = start_host();
  return instance;
}

std::set<std::string_view> list_counters() {
  POOLCHECK_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, list);
  list.pHostObject = host();
  list.metricType = CUPTI_METRIC_TYPE_COUNTER;
  POOLCHECK_CALL(cuptiProfilerHostGetBaseMetrics, &list);
  return {list.ppMetricNames, list.ppMetricNames + list.numMetrics};
}

/// Holds the GPU's counters while it lives. It reads one set of metrics.
class RangeProfiler {
 public:
  RangeProfiler(std::vector<const char*>& names, const Image& config, std::size_t most_ranges)
      : object_(enable(), disable), config_(config), most_ranges_(most_ranges) {
    POOLCHECK_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
    size.pRangeProfilerObject = object_.get();
    size.pMetricNames = names.data();
    size.numMetrics = names.size();
    size.maxNumOfRanges = most_ranges;
    size.maxNumRangeTreeNodes = static_cast<std::uint32_t>(most_ranges);
    POOLCHECK_CALL(cuptiRangeProfilerGetCounterDataSize, &size);
    data_.resize(size.counterDataSize);
  }

  [[nodiscard]] std::size_t most_ranges() const { return most_ranges_; }

  /// Runs as many passes as the metrics need, and gives the raw counters.
  const Image& collect(const Work& work, bool each_kernel) {
    configure();
    while (!run_pass(work, each_kernel)) {
    }
    POOLCHECK_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode);
    decode.pRangeProfilerObject = object_.get();
    POOLCHECK_CALL(cuptiRangeProfilerDecodeData, &decode);
    if (decode.numOfRangeDropped > 0) throw Error("CUPTI dropped the memory counters");
    return data_;
  }

 private:
  static CUpti_RangeProfiler_Object* enable() {
    POOLCHECK_PARAMS(CUpti_RangeProfiler_Enable_Params, enable);
    enable.ctx = profiler_target().context;
    POOLCHECK_CALL(cuptiRangeProfilerEnable, &enable);
    return enable.pRangeProfilerObject;
  }

  static void disable(CUpti_RangeProfiler_Object* object) {
    POOLCHECK_PARAMS(CUpti_RangeProfiler_Disable_Params, disable);
    disable.pRangeProfilerObject = object;
    cuptiRangeProfilerDisable(&disable);
  }

  void configure() {
    POOLCHECK_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, image);
    image.pRangeProfilerObject = object_.get();
    image.counterDataSize = data_.size();
    image.pCounterData = data_.data();
    POOLCHECK_CALL(cuptiRangeProfilerCounterDataImageInitialize, &image);

    POOLCHECK_PARAMS(CUpti_RangeProfiler_SetConfig_Params, config);
    config.pRangeProfilerObject = object_.get();
    config.configSize = config_.size();
    config.pConfig = config_.data();
    config.counterDataImageSize = data_.size();
    config.pCounterDataImage = data_.data();
    config.range = CUPTI_UserRange;
    config.replayMode = CUPTI_UserReplay;
    config.maxRangesPerPass = most_ranges_;
    config.numNestingLevels = config.minNestingLevel = config.targetNestingLevel = 1;
    POOLCHECK_CALL(cuptiRangeProfilerSetConfig, &config);
  }

  /// Ranges of one name would be taken for one.
  void open_range(std::size_t number) {
    const std::string name = std::to_string(number);
    POOLCHECK_PARAMS(CUpti_RangeProfiler_PushRange_Params, push);
    push.pRangeProfilerObject = object_.get();
    push.pRangeName = name.c_str();
    POOLCHECK_CALL(cuptiRangeProfilerPushRange, &push);
  }

  void close_range() {
    POOLCHECK_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop);
    pop.pRangeProfilerObject = object_.get();
    POOLCHECK_CALL(cuptiRangeProfilerPopRange, &pop);
  }

  /// True after the last pass.
  bool run_pass(const Work& work, bool each_kernel) {
    prepare_cold(work);
    POOLCHECK_PARAMS(CUpti_RangeProfiler_Start_Params, start);
    POOLCHECK_PARAMS(CUpti_RangeProfiler_Stop_Params, stop);
    start.pRangeProfilerObject = stop.pRangeProfilerObject = object_.get();
    POOLCHECK_CALL(cuptiRangeProfilerStart, &start);
    if (each_kernel) {
      std::size_t launched = 0;
      watch_launches(work.call, [&] { open_range(launched++); }, [&] { close_range(); });
    } else {
      open_range(0);
      work.call();
      // Keeps side streams inside the range.
      synchronize();
      close_range();
    }
    POOLCHECK_CALL(cuptiRangeProfilerStop, &stop);
    return stop.isAllPassSubmitted != 0;
  }

  std::unique_ptr<CUpti_RangeProfiler_Object, decltype(&disable)> object_;
  const Image& config_;
  std::size_t most_ranges_;
  Image data_;
};

struct Kept {
  bool wanted = false;
  std::unique_ptr<RangeProfiler> profiler;
};

Kept& kept() {
  // Never destroyed: by then CUDA may have shut down.
  static auto* const instance = new Kept;
  return *instance;
}

}  // namespace

void keep_counters(bool keep) {
  kept().wanted = keep;
  if (!keep) kept().profiler.reset();
}

bool chip_has(std::string_view metric) {
  static const std::set<std::string_view> counters = list_counters();
  return counters.contains(metric.substr(0, metric.find('.')));
}

MetricSet::MetricSet(std::vector<const char*> names) : names_(std::move(names)) {
  // In one call: added one at a time, every SASS metric silently gets the first one's value.
  POOLCHECK_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
  add.pHostObject = host();
  add.ppMetricNames = names_.data();
  add.numMetrics = names_.size();
  POOLCHECK_CALL(cuptiProfilerHostConfigAddMetrics, &add);

  POOLCHECK_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
  size.pHostObject = host();
  POOLCHECK_CALL(cuptiProfilerHostGetConfigImageSize, &size);
  config_.resize(size.configImageSize);
  POOLCHECK_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, image);
  image.pHostObject = host();
  image.configImageSize = config_.size();
  image.pConfigImage = config_.data();
  POOLCHECK_CALL(cuptiProfilerHostGetConfigImage, &image);
}

MetricSet::Values MetricSet::read(const Work& work) {
  std::vector<Values> ranges = collect(work, std::nullopt);
  if (ranges.empty()) throw Error("CUPTI gave no counters for the call");
  return std::move(ranges.front());
}

std::vector<MetricSet::Values> MetricSet::read_each_kernel(const Work& work, std::size_t kernels) {
  std::vector<Values> ranges = collect(work, kernels);
  if (ranges.size() != kernels) ranges.clear();
  return ranges;
}

std::vector<MetricSet::Values> MetricSet::collect(const Work& work,
                                                  std::optional<std::size_t> kernels) {
  // Owned here meanwhile, so that one which an exception leaves in mid-pass is not used again.
  std::unique_ptr<RangeProfiler> profiler = std::move(kept().profiler);
  // Room for a range slows every pass, and making room takes 0.3 s.
  constexpr std::size_t kFewestRanges = 4;
  const std::size_t most_ranges = std::max(kFewestRanges, std::bit_ceil(kernels.value_or(1)));
  if (profiler && profiler->most_ranges() < most_ranges) profiler.reset();
  if (!profiler) profiler = std::make_unique<RangeProfiler>(names_, config_, most_ranges);
  const Image& data = profiler->collect(work, kernels.has_value());

  POOLCHECK_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, found);
  found.pCounterDataImage = data.data();
  found.counterDataImageSize = data.size();
  POOLCHECK_CALL(cuptiRangeProfilerGetCounterDataInfo, &found);

  std::vector<Values> ranges(found.numTotalRanges);
  for (std::size_t range = 0; range < ranges.size(); ++range) {
    std::vector<double> values(names_.size());
    POOLCHECK_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluate);
    evaluate.pHostObject = host();
    evaluate.pCounterDataImage = data.data();
    evaluate.counterDataImageSize = data.size();
    evaluate.rangeIndex = range;
    evaluate.ppMetricNames = names_.data();
    evaluate.numMetrics = values.size();
    evaluate.pMetricValues = values.data();
    POOLCHECK_CALL(cuptiProfilerHostEvaluateToGpuValues, &evaluate);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i]))
        throw Error(fmt::format("CUPTI gave no value for {}", names_[i]));
      ranges[range].push_back(std::llround(values[i]));
    }
  }
  if (kept().wanted) kept().profiler = std::move(profiler);
  return ranges;
}

}  // namespace poolcheck::gpu
