#include "gpu/measure.hpp"

#include <algorithm>

#include "cost/assess.hpp"
#include "gpu/activity.hpp"
#include "gpu/nvml.hpp"

namespace poolcheck::gpu {
namespace {

// Short turns, so that a drift in clocks or temperature touches kernel and baseline alike.
constexpr int kSamplesPerTurn = 7;

/// One of the things that are timed in turns.
struct Contender {
  Sampler sample;
  std::optional<cost::Timing>& timing;
  std::vector<cost::TimeSample> samples;
};

void sample_in_turns(std::vector<Contender>& contenders) {
  const auto done = [](const Contender& one) {
    return one.timing && cost::enough_samples(*one.timing);
  };
  while (!std::ranges::all_of(contenders, done)) {
    for (Contender& contender : contenders) {
      if (contender.timing && cost::out_of_time(*contender.timing)) continue;
      std::ranges::move(contender.sample(kSamplesPerTurn), std::back_inserter(contender.samples));
      contender.timing = cost::summarise(contender.samples);
    }
  }
}

cost::Cost take_times(const Sampler& kernel, const Sampler& baseline, StreamBytes floor_bytes) {
  const Recording recording;
  // The first call may load code or fill an allocator's pool.
  if (kernel(1).front().launches == 0) {
    return cost::not_measured("the call launched nothing on the GPU");
  }
  cost::Cost cost;
  std::vector<Contender> contenders = {{kernel, cost.time},
                                       {sampler_of(streaming_floor(floor_bytes)), cost.floor}};
  if (baseline && baseline(1).front().launches > 0) {
    contenders.push_back({baseline, cost.baseline});
  } else {
    cost.why_no_baseline = "LibTorch has no GPU kernel for this call here";
  }
  sample_in_turns(contenders);
  cost.clocks = read_clocks();
  return cost;
}

}  // namespace

std::vector<cost::TimeSample> sample_times(const Work& work, int count) {
  std::vector<cost::TimeSample> samples;
  for (std::vector<Record>& call : record_calls(work, count)) {
    std::vector<cost::TimedLaunch> launches;
    launches.reserve(call.size());
    for (Record& record : call) launches.push_back(std::move(record.timed));
    samples.push_back(cost::busy_time(std::move(launches)));
  }
  return samples;
}

cost::Cost measure(const Measurable& kernel, const Sampler& baseline,
                   const cost::Expected& expected, cost::Level level) {
  if (level == cost::Level::none) return cost::not_measured("--measure none");
  if (const std::string reason = why_no_times(); !reason.empty()) return cost::not_measured(reason);
  cost::Cost cost = take_times(kernel.sample_times, baseline, cost::floor_bytes(expected));
  if (!cost.time) return cost;
  // With no counters, the kernels' code can still tell which ceiling applies.
  const bool needs_kind =
      !expected.arithmetic && !cost::surely_memory_bound(expected, device_ceilings());
  cost.counters = level == cost::Level::all || needs_kind
                      ? kernel.read_counters()
                      : cost::not_measured("--measure time").counters;
  return cost;
}

}  // namespace poolcheck::gpu
