#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "cost/expected.hpp"
#include "cost/readings.hpp"

namespace poolcheck::gpu {

/// Something to measure in this process. Both parts run many times.
struct Work {
  std::function<void()> call;     ///< All that it launches, on any stream, is measured.
  std::function<void()> prepare;  ///< Optional. Runs before each call, and is not measured.
};

/// Call it before the first kernel is loaded: instructions can be counted only in code that
/// CUPTI saw arrive. Never throws for refused counters. Level::none leaves CUPTI alone.
void start_measuring(cost::Level level);

/// Queues the kernels that measuring needs, for the selected device.
void compile_probes_ahead();

/// Times `count` calls, each from a cold L2. Throws Error if a record is lost.
std::vector<cost::TimeSample> sample_times(const Work& work, int count);

/// Counts one call's bytes and instructions. What is refused comes back empty, with the remedy;
/// the kernels' code is then searched for its kind of arithmetic.
cost::Counters read_counters(const Work& work);

/// Whether to hold on to the GPU's counters between readings. Taking them costs 0.2 s, but no other
/// process can read them meanwhile.
void keep_counters(bool keep);

/// Times `count` calls of something, which may live in another process.
using Sampler = std::function<std::vector<cost::TimeSample>(int count)>;

inline Sampler sampler_of(Work work) {
  return [work = std::move(work)](int count) { return sample_times(work, count); };
}

/// A kernel under measurement: `sample_times` and `read_counters` in the kernel's process.
struct Measurable {
  Sampler sample_times;
  std::function<cost::Counters()> read_counters;
};

using cost::StreamBytes;

/// Samples the kernel, the baseline (which may be empty) and the streaming floor in turns until
/// their medians are stable, then reads the kernel's counters if `level` asks. Exceptions of the
/// kernel and the baseline pass through.
cost::Cost measure(const Measurable& kernel, const Sampler& baseline,
                   const cost::Expected& expected, cost::Level level);

/// The fastest of several plain streaming kernels that move these bytes. It owns its buffers.
/// Which is fastest is kept for later workers and runs.
Work streaming_floor(StreamBytes bytes);

/// Measured when they are first asked for, and kept for later workers and runs.
const cost::Ceilings& device_ceilings();

/// Why this process can take no times, or read no counters, with the remedy. Empty if it can.
std::string why_no_times();
std::string why_no_counters();

}  // namespace poolcheck::gpu
