#include "gpu/measure.hpp"

#include <algorithm>

#include "cost/opcodes.hpp"
#include "gpu/activity.hpp"
#include "gpu/device.hpp"
#include "gpu/disassembly.hpp"
#include "gpu/instructions.hpp"
#include "gpu/nvml.hpp"
#include "gpu/probes.hpp"
#include "gpu/traffic.hpp"

namespace poolcheck::gpu {
namespace {

// Short turns, so that a drift in clocks or temperature touches kernel and baseline alike.
constexpr int kSamplesPerTurn = 7;

struct Session {
  cost::Level level = cost::Level::time;
  std::string refusal;  ///< Why CUPTI would not show this process its cubins.
};

Session& session() {
  static Session instance;
  return instance;
}

/// The message of the Error that `step` throws, or nothing.
std::string failure_of(const std::function<void()>& step) {
  try {
    step();
    return "";
  } catch (const Error& error) {
    // A kernel's own fault is no refusal. It is sticky, so this throws it on.
    synchronize();
    return error.what();
  }
}

/// One of the things that are timed in turns.
struct Contender {
  std::function<std::vector<cost::TimeSample>(int)> sample;
  std::optional<cost::Timing>& timing;
  std::vector<cost::TimeSample> samples;
};

void sample_in_turns(std::vector<Contender>& contenders) {
  const auto done = [](const Contender& one) {
    return one.timing && cost::enough_samples(*one.timing);
  };
  while (!std::ranges::all_of(contenders, done)) {
    for (Contender& contender : contenders) {
      std::ranges::copy(contender.sample(kSamplesPerTurn), std::back_inserter(contender.samples));
      contender.timing = cost::summarise(contender.samples);
    }
  }
}

void take_times(cost::Cost& cost, const Measurable& kernel, const std::optional<Work>& baseline,
                StreamBytes floor_bytes) {
  // The first call may load code or fill an allocator's pool.
  if (kernel.sample_times(1).front().launches == 0) {
    cost = cost::not_measured("the call launched nothing on the GPU");
    return;
  }
  const Work floor = streaming_floor(floor_bytes);
  std::vector<Contender> contenders = {
      {kernel.sample_times, cost.time},
      {[&](int count) { return sample_times(floor, count); }, cost.floor}};
  if (baseline && sample_times(*baseline, 1).front().launches > 0) {
    contenders.push_back(
        {[&](int count) { return sample_times(*baseline, count); }, cost.baseline});
  } else {
    cost.why_no_baseline = "LibTorch has no GPU kernel for this call here";
  }
  sample_in_turns(contenders);
  cost.clocks = read_clocks();
}

/// The launches of one call. Their kernels are disassembled in the background.
std::vector<Launch> trace_and_disassemble(const Work& work) {
  LaunchedCode code;
  std::vector<Launch> launches = record_calls(work, 1).front();
  std::set<std::string> seen = {""};
  for (const Launch& launch : launches) {
    if (seen.insert(launch.kernel).second) code.disassemble_ahead(launch.kernel);
  }
  return launches;
}

}  // namespace

void start_measuring(cost::Level level) {
  session().level = level;
  if (level != cost::Level::all) return;
  try {
    watch_cubins();
  } catch (const Error& error) {
    session().refusal = error.what();
  }
}

std::string why_no_times() {
  if (session().level == cost::Level::none) return "--measure none";
  static const std::string reason = failure_of([] { record_calls(empty_work(), 1); });
  return reason;
}

std::string why_no_counters() {
  if (session().level == cost::Level::time) return "--measure time";
  if (!session().refusal.empty()) return session().refusal;
  if (std::string reason = why_no_times(); !reason.empty()) return reason;
  static const std::string reason = failure_of([] { count_traffic(empty_work()); });
  return reason;
}

std::vector<cost::TimeSample> sample_times(const Work& work, int count) {
  const auto calls = record_calls(work, count);
  std::vector<cost::TimeSample> samples;
  for (const std::vector<Launch>& launches : calls) {
    std::vector<cost::Interval> intervals;
    std::ranges::transform(launches, std::back_inserter(intervals), &Launch::interval);
    samples.push_back(cost::busy_time(std::move(intervals)));
  }
  return samples;
}

cost::Counters read_counters(const Work& work) {
  if (const std::string reason = why_no_counters(); !reason.empty()) {
    return cost::not_measured(reason).counters;
  }
  const std::vector<Launch> launches = trace_and_disassemble(work);
  cost::Counters counters;
  for (const Launch& launch : launches) {
    if (launch.kernel.empty() || std::ranges::count(counters.kernels, launch.kernel) > 0) continue;
    counters.kernels.push_back(launch.kernel);
  }

  counters.why_no_traffic = failure_of([&] {
    cost::Traffic& traffic = counters.traffic.emplace(count_traffic(work));
    for (const Launch& launch : launches) traffic.copied += launch.stored_bytes;
    traffic.written += traffic.copied;
  });
  counters.why_no_arithmetic = failure_of([&] {
    cost::Arithmetic arithmetic = count_instructions(work, counters.kernels);
    if (counters.traffic) counters.traffic->requested += cost::bytes_copied_to_shared(arithmetic);
    counters.arithmetic = std::move(arithmetic);
  });
  return counters;
}

cost::Cost measure(const Measurable& kernel, const std::optional<Work>& baseline, StreamBytes floor,
                   cost::Level level) {
  if (level == cost::Level::none) return cost::not_measured("--measure none");
  if (const std::string reason = why_no_times(); !reason.empty()) return cost::not_measured(reason);
  cost::Cost cost;
  take_times(cost, kernel, baseline, floor);
  if (cost.time) {
    cost.counters = level == cost::Level::all ? kernel.read_counters()
                                              : cost::not_measured("--measure time").counters;
  }
  return cost;
}

}  // namespace poolcheck::gpu
