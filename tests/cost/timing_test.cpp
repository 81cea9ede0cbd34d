#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "base/json.hpp"
#include "cost/json.hpp"
#include "cost/launches.hpp"
#include "cost/statistics.hpp"

namespace poolcheck::cost {
namespace {

using Catch::Approx;

/// Two medians of 21 samples that were taken in turns on an H100, with their spreads.
struct Pair {
  double first_us;
  double first_spread_us;
  double second_us;
  double second_spread_us;

  [[nodiscard]] Speed verdict() const {
    return compare_times({first_us, first_spread_us, 21}, {second_us, second_spread_us, 21});
  }
};

TEST_CASE("a kernel is the same as itself on another buffer, and 3% less work is faster") {
  const std::vector<Pair> itself = {
      {40.42, 0.93, 40.58, 0.71}, {40.13, 0.45, 40.83, 0.83}, {40.19, 0.96, 40.70, 1.06},
      {40.10, 0.90, 40.70, 0.99}, {40.26, 1.09, 40.51, 1.09}, {40.32, 0.93, 40.58, 1.12},
      {40.19, 0.86, 40.55, 1.09}, {40.19, 0.70, 40.70, 1.06}, {40.16, 0.96, 40.58, 0.54},
      {40.29, 0.96, 40.51, 1.02}, {40.23, 0.67, 40.58, 0.67}, {40.23, 1.02, 41.02, 0.93},
      {40.19, 0.77, 40.67, 0.51}, {40.16, 0.90, 40.64, 0.90}, {40.32, 0.93, 40.45, 0.90},
      {40.48, 0.99, 40.70, 1.02}, {40.16, 0.83, 40.55, 1.02}, {40.19, 1.06, 40.87, 0.93}};
  const std::vector<Pair> less_work = {
      {40.10, 0.58, 39.01, 0.96}, {40.45, 0.99, 39.04, 0.83}, {40.13, 1.12, 38.91, 0.51},
      {40.16, 0.96, 39.23, 0.86}, {40.23, 0.77, 38.91, 0.99}, {40.13, 0.45, 38.75, 1.09},
      {40.19, 0.42, 38.88, 0.96}, {40.29, 0.73, 38.91, 1.02}, {40.26, 0.80, 38.98, 0.45},
      {40.19, 0.83, 38.88, 0.80}, {40.26, 1.12, 38.91, 0.77}, {40.10, 1.12, 38.95, 0.99},
      {40.19, 0.96, 38.91, 1.09}, {40.16, 0.83, 38.91, 0.83}, {40.16, 1.02, 38.91, 0.80},
      {40.26, 0.99, 39.01, 0.77}, {40.35, 1.12, 39.04, 1.06}};
  for (const Pair& pair : itself) CHECK(pair.verdict() == Speed::same);
  for (const Pair& pair : less_work) CHECK(pair.verdict() == Speed::faster);
}

TEST_CASE("two runs differ beyond their medians' errors") {
  const auto across_runs = [](const Timing& before, const Timing& after) {
    return compare_times(before, after, Sampled::in_separate_runs);
  };
  CHECK(across_runs({186, 0.5, 21}, {177, 2, 21}) == Speed::faster);
  CHECK(across_runs({100, 1, 21}, {103, 1, 21}) == Speed::slower);
  CHECK(across_runs({100, 1, 21}, {102, 1, 21}) == Speed::same);
  CHECK(across_runs({100, 20, 21}, {108, 20, 21}) == Speed::same);
  CHECK(across_runs({2, 0, 21}, {2.2, 0, 21}) == Speed::same);
}

TEST_CASE("the launches of the median sum to it, and their gaps to the host's") {
  const auto sample = [](std::uint64_t first, std::uint64_t gap, std::uint64_t second) {
    return busy_time({{first + gap, first + gap + second, {"b"}}, {0, first, {"a"}}});
  };
  const Timing timing = summarise(std::vector{sample(1000, 500, 9000), sample(3000, 700, 2000),
                                              sample(1000, 300, 3000), sample(1000, 9000, 1000)});
  CHECK(timing.median_us == Approx(4.5));
  CHECK(timing.gap_us == Approx(0.5));
  REQUIRE(timing.timeline.size() == 2);
  CHECK(timing.timeline[0].us == Approx(2));
  CHECK(timing.timeline[1].us == Approx(2.5));
  CHECK(timing.timeline[1].gap_us == Approx(0.5));

  const TimeSample overlapping = busy_time({{0, 4000}, {3000, 5000}});
  CHECK(overlapping.timeline[1].gap_us == Approx(-1));
  CHECK(overlapping.gap_us == 0);
}

TEST_CASE("a launch gets its own counts, or none if the counted call was another") {
  const LaunchResources used{132, 384, 168, 213'188, 0.1875, 1};
  Cost cost{.time = Timing{.timeline = {{"a", 1, 0, used}, {"memset", 1, 2}, {"a", 1}, {"b", 1}}}};
  cost.counters.launches = {{"memset", 0, {}, 4}, {"a", 10}, {"a", 20}, {"b", 1}, {"b", 2}};
  std::vector<std::optional<std::int64_t>> flops;
  for (const LaunchCounts& counts : counts_along_timeline(cost)) flops.push_back(counts.flops);
  CHECK(flops == std::vector<std::optional<std::int64_t>>{10, 0, 20, std::nullopt});

  Json saved;
  write_cost(saved, cost, {});
  CHECK(saved["measured"]["launches"][0]["registers"] == 168);
  CHECK(saved["measured"]["launches"][1]["written_bytes"] == 4);
  Json again;
  write_cost(again, read_cost(saved), read_assessment(saved));
  CHECK(again == saved);
}

TEST_CASE("a kernel's name is shown as its source spells it") {
  CHECK(readable_name("softmax_kernel") == "softmax_kernel");
  CHECK(readable_name("_Z4copyPKfPf") == "copy");
  CHECK(readable_name("_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEESt5"
                      "arrayIPcLm1EEEEviT0_T1_")
            .starts_with("vectorized_elementwise_kernel<4, FillFunctor<float>, array<char*, 1ul>"));
  CHECK(readable_name("_Znonsense") == "_Znonsense");
}

}  // namespace
}  // namespace poolcheck::cost
