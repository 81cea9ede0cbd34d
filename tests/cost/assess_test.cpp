#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "base/json.hpp"
#include "cost/json.hpp"
#include "cost/statistics.hpp"

namespace poolcheck::cost {
namespace {

using Catch::Approx;

constexpr Ceilings kCeilings{3e12, 6e13, 1.2e14, 1};
// Max pooling of [32, 64, 112, 112] in float16, and adaptive average of [2, 64, 55, 57] to 7 x 7.
const Expected kStem{{57'802'752, 64'225'280}, 12'845'056, 6'422'528};
const Expected kSmall{{491'904, 815'104}, 12'544, 6'272};

Cost moving(std::int64_t read, std::int64_t written) {
  Cost cost;
  cost.counters.traffic = Traffic{.read = read, .written = written};
  return cost;
}

Cost timed(Cost cost, double time_us, double floor_us) {
  cost.time = Timing{time_us, 0.1, 21, 1};
  cost.floor = Timing{floor_us, 0.1, 21, 1};
  return cost;
}

TEST_CASE("an H100's readings of right kernels match") {
  CHECK(assess(kSmall, moving(831'232, 12'544), {}).bytes == BytesVerdict::match);
  CHECK(assess(kStem, moving(51'410'176, 12'845'056), {}).bytes == BytesVerdict::match);
}

TEST_CASE("reads and writes are judged apart") {
  const Assessment indices = assess(kStem, moving(51'410'176, 64'225'280), {});
  CHECK(indices.bytes == BytesVerdict::over);
  CHECK(indices.reads == BytesVerdict::match);
  CHECK(indices.why == "writes 5.0x the predicted bytes");

  // The total is as predicted.
  const Assessment traded = assess(kStem, moving(38'535'168, 25'690'112), {});
  CHECK(traded.bytes == BytesVerdict::over);
  CHECK(traded.why == "writes 2.0x the predicted bytes; reads 0.75x the predicted bytes");
  CHECK(assess(kStem, moving(64'225'280, 0), {}).bytes == BytesVerdict::over);
  CHECK(assess(kStem, moving(25'000'000, 12'845'056), {}).bytes == BytesVerdict::under);
}

TEST_CASE("each side has 5%, reads 64 KiB more, and writes a few KB") {
  const Expected round{{0, 2'000'000}, 1'000'000};
  CHECK(assess(round, moving(1'115'536, 1'060'192), {}).bytes == BytesVerdict::match);
  CHECK(assess(round, moving(1'115'537, 1'000'000), {}).reads == BytesVerdict::over);
  CHECK(assess(round, moving(1'000'000, 1'060'193), {}).writes == BytesVerdict::over);
  CHECK(assess(round, moving(1'000'000, 949'999), {}).writes == BytesVerdict::under);
}

TEST_CASE("nothing is judged without a reading") {
  const Assessment blind = assess(kStem, not_measured("no GPU"), {});
  CHECK((!blind.bytes && !blind.flop_ratio && !blind.floor_efficiency && blind.why.empty()));
}

TEST_CASE("FLOPs are held against a declared band only") {
  Cost cost;
  cost.counters.arithmetic =
      Arithmetic{.flops = 114'233'344, .flops_by_class = {{"compare", 114'233'344}}};
  CHECK(*assess(kStem, cost, {}).flop_ratio == Approx(1.976).margin(0.001));
  CHECK_FALSE(assess(kStem, cost, {}).flops_in_band);

  Expected banded = kStem;
  banded.flop_band = {0.9, 1.1};
  CHECK(assess(banded, cost, {}).flops_in_band == false);
  CHECK(assess(banded, cost, {}).why == "executes 1.98x the predicted FLOPs, 100% of them compare");
  banded.flop_band = {1, 2};
  CHECK(assess(banded, cost, {}).flops_in_band == true);
}

TEST_CASE("a slow kernel is explained by its readings alone") {
  Cost slow = timed(moving(51'410'176, 12'845'056), 100, 19);
  CHECK(assess(kStem, slow, kCeilings).why.empty());
  slow.counters.arithmetic =
      Arithmetic{.flops = 57'802'752, .other_by_class = {{"integer", 41 * 6'422'528}}};
  const Assessment result = assess(kStem, slow, kCeilings);
  CHECK(result.why == "41 integer instructions an output");
  CHECK(result.bound == Bound::memory);
  CHECK(*result.floor_efficiency == Approx(0.19));
  CHECK(*result.roofline_efficiency == Approx(0.214).margin(0.001));

  CHECK(assess(kStem, timed(slow, 20, 19), kCeilings).why.empty());
  CHECK(assess(kSmall, timed({}, 2, 1.9), kCeilings).why == "too small to fill this GPU");
}

TEST_CASE("overlapping launches count once and gaps not at all") {
  const TimeSample sample = busy_time({{9000, 10'000}, {1000, 4000}, {2000, 3000}, {3000, 5000}});
  CHECK(sample.us == Approx(5));
  CHECK(sample.launches == 4);
}

TEST_CASE("sampling stops when the median is stable") {
  const Timing timing =
      summarise(std::vector<TimeSample>{{5, 1}, {1, 1}, {900, 2}, {2, 1}, {3, 1}});
  CHECK((timing.median_us == 3 && timing.spread_us == 3 && timing.launches == 2));
  CHECK_FALSE(enough_samples({20, 0, 14}));
  CHECK(enough_samples({20, 0.3, 21}));
  CHECK_FALSE(enough_samples({20, 2, 21}));
  CHECK(enough_samples({20, 2, 105}));
  CHECK(enough_samples({100'000, 5000, 7}));
}

TEST_CASE("what was not measured is null with its reason, and all reads back") {
  Json blind;
  write_cost(blind, not_measured("no GPU"), {});
  for (const char* key : {"time_us", "flops", "bytes", "read_bytes", "written_bytes"}) {
    CHECK(blind["measured"].at(key).is_null());
  }
  CHECK(blind["measured"]["why_not"]["flops"] == "no GPU");

  Cost cost = timed(moving(51'410'176, 64'225'280), 100, 19);
  cost.counters.arithmetic =
      Arithmetic{.flops = 7, .flops_by_class = {{"add", 7}}, .opcodes = {{"FADD", 7}}};
  cost.clocks = Clocks{1980, 2619, {"the power cap"}};
  Json full;
  write_cost(full, cost, assess(kStem, cost, kCeilings));
  CHECK(full["measured"]["bytes"] == 115'635'456);
  for (const Json& item : {blind, full}) {
    Json again;
    write_cost(again, read_cost(item), read_assessment(item));
    CHECK(again == item);
  }
}

}  // namespace
}  // namespace poolcheck::cost
