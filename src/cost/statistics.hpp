#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cost/readings.hpp"

namespace poolcheck::cost {

/// A launch and when it ran, in nanoseconds.
struct TimedLaunch {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Launch launch;
};

/// The time in which at least one launch ran: overlap counts once, and the host's gaps not at all.
TimeSample busy_time(std::vector<TimedLaunch> launches);

/// Needs at least one sample.
Timing summarise(std::span<const TimeSample> samples);

/// Whether to stop: the median is stable, or the samples have cost enough time.
bool enough_samples(const Timing& timing);
/// Whether the samples have cost so much time that no more should be taken for another's sake.
bool out_of_time(const Timing& timing);

/// How two timings were taken. Separate runs differ by more than their samples show.
enum class Sampled : std::uint8_t { in_turns, in_separate_runs };

/// How far the medians of the same work may differ by chance.
double noise_us(const Timing& before, const Timing& after, Sampled how = Sampled::in_turns);

enum class Speed : std::uint8_t { same, faster, slower };
std::string_view name(Speed speed);

/// What `after` is, beside `before`: `same` unless they differ by more than the noise.
Speed compare_times(const Timing& before, const Timing& after, Sampled how = Sampled::in_turns);

}  // namespace poolcheck::cost
