#include "cost/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace poolcheck::cost {
namespace {

constexpr int kFewestSamples = 21;
constexpr int kMostSamples = 105;
// A kernel this slow varies little, and more samples would only keep the user waiting.
constexpr double kTimeBudgetUs = 500'000;
constexpr double kRelativePrecision = 0.01;
// The GPU's timer ticks every 32 ns, so no number of samples does better.
constexpr double kTimerTickUs = 0.032;

double quantile(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

/// For normal samples a median's error is 1.253 σ / √n, and the interquartile range is 1.349 σ.
double standard_error(const Timing& timing) {
  return 0.929 * timing.spread_us / std::sqrt(std::max(timing.samples, 1));
}

/// The launches of the median. Of an even number of samples, it lies between two.
std::vector<Launch> between(const TimeSample& below, const TimeSample& above) {
  std::vector<Launch> timeline = below.timeline;
  if (!std::ranges::equal(timeline, above.timeline, {}, &Launch::name, &Launch::name)) {
    return timeline;
  }
  for (std::size_t i = 0; i < timeline.size(); ++i) {
    timeline[i].us = std::midpoint(timeline[i].us, above.timeline[i].us);
    timeline[i].gap_us = std::midpoint(timeline[i].gap_us, above.timeline[i].gap_us);
  }
  return timeline;
}

}  // namespace

TimeSample busy_time(std::vector<TimedLaunch> launches) {
  std::ranges::stable_sort(launches, {}, &TimedLaunch::start);
  const auto us = [](std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(static_cast<std::int64_t>(to - from)) / 1000;
  };
  TimeSample sample{.launches = static_cast<int>(launches.size())};
  if (launches.empty()) return sample;
  std::uint64_t busy = 0;
  std::uint64_t covered_until = launches.front().start;
  for (auto& [start, end, launch] : launches) {
    launch.us = us(start, end);
    launch.gap_us = us(std::min(covered_until, end), start);
    sample.timeline.push_back(std::move(launch));
    if (end <= covered_until) continue;
    busy += end - std::max(start, covered_until);
    covered_until = end;
  }
  sample.us = us(0, busy);
  sample.gap_us = us(launches.front().start + busy, covered_until);
  return sample;
}

Timing summarise(std::span<const TimeSample> samples) {
  std::vector<const TimeSample*> sorted;
  for (const TimeSample& sample : samples) sorted.push_back(&sample);
  std::ranges::sort(sorted, {}, &TimeSample::us);
  std::vector<double> times;
  int launches = 0;
  for (const TimeSample* sample : sorted) {
    times.push_back(sample->us);
    launches = std::max(launches, sample->launches);
  }
  const TimeSample& below = *sorted[(sorted.size() - 1) / 2];
  const TimeSample& above = *sorted[sorted.size() / 2];
  return {.median_us = quantile(times, 0.5),
          .spread_us = quantile(times, 0.75) - quantile(times, 0.25),
          .samples = static_cast<int>(times.size()),
          .launches = launches,
          .gap_us = std::midpoint(below.gap_us, above.gap_us),
          .timeline = between(below, above)};
}

bool out_of_time(const Timing& timing) { return timing.median_us * timing.samples > kTimeBudgetUs; }

bool enough_samples(const Timing& timing) {
  if (timing.samples >= kMostSamples || out_of_time(timing)) return true;
  // The half-width of a median's 95% confidence interval, as on a notched box plot.
  const double uncertainty = 1.57 * timing.spread_us / std::sqrt(timing.samples);
  return timing.samples >= kFewestSamples &&
         uncertainty <= std::max(kRelativePrecision * timing.median_us, kTimerTickUs);
}

double noise_us(const Timing& before, const Timing& after, Sampled how) {
  // Two medians of the same work lie this many standard errors apart once in a hundred times.
  constexpr double kErrors = 2.58;
  // No spread shows the effect of addresses (up to 2% on an H100), nor between runs that of
  // clocks and temperature.
  const bool in_turns = how == Sampled::in_turns;
  const double least_share = in_turns ? 0.02 : 0.025;
  const double least_us = in_turns ? 3 * kTimerTickUs : 0.25;
  return std::max({kErrors * std::hypot(standard_error(before), standard_error(after)),
                   least_share * std::min(before.median_us, after.median_us), least_us});
}

std::string_view name(Speed speed) {
  if (speed == Speed::same) return "same";
  return speed == Speed::faster ? "faster" : "slower";
}

Speed compare_times(const Timing& before, const Timing& after, Sampled how) {
  const double change = after.median_us - before.median_us;
  if (std::abs(change) <= noise_us(before, after, how)) return Speed::same;
  return change < 0 ? Speed::faster : Speed::slower;
}

}  // namespace poolcheck::cost
