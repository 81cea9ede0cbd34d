// Readings are an H100's, of cuBLAS, ATen and flash attention.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/json.hpp"
#include "cost/json.hpp"
#include "cost/profiles.hpp"

namespace poolcheck::cost {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using Kind = ArithmeticKind;

constexpr Ceilings kH100{.bytes_per_second = 3.235e12,
                         .flops_per_second = 63.8e12,
                         .half_flops_per_second = 132e12,
                         .launch_us = 0.86,
                         .l2_bytes_per_second = 8.13e12,
                         .float64_flops_per_second = 67.2e12,
                         .tf32_flops_per_second = 488e12,
                         .tensor16_flops_per_second = 979e12,
                         .fp8_flops_per_second = 1953e12,
                         .warp_tensor16_flops_per_second = 657e12};

Expected gemm(std::int64_t m, std::int64_t n, std::int64_t k) {
  return {{2 * m * n * k, 2 * (m * k + k * n + m * n)}, 2 * m * n, m * n};
}

Cost timed(double time_us, double floor_us, double blocks = 132) {
  const LaunchResources grid{.blocks = static_cast<std::int64_t>(blocks),
                             .blocks_per_multiprocessor = blocks / 132};
  return {.time = Timing{time_us, 0.1, 21, 1, 0, {{"kernel", time_us, 0, grid}}},
          .floor = Timing{floor_us, 0.1, 21, 1}};
}

Cost executing(Cost cost, Kind kind, std::int64_t flops, const char* opcode = "HGMMA.64x256x16") {
  cost.counters.arithmetic = Arithmetic{.flops = flops,
                                        .flops_by_class = {{"tensor", flops}},
                                        .other_by_class = {{"integer", 1'140'000'000}},
                                        .opcodes = {{opcode, 1}},
                                        .flops_by_kind = {{kind, flops}}};
  return cost;
}

TEST_CASE("cuBLAS is near its tensor ceiling, and its re-reads are no finding") {
  Cost cost = executing(timed(1418, 124), Kind::tensor16, 1'116'691'922'944);
  cost.counters.traffic = Traffic{.read = 1'335'694'848, .written = 134'220'796};
  const Assessment result = assess(gemm(8192, 8192, 8192), cost, kH100);
  CHECK(result.bound == Bound::compute);
  CHECK(result.arithmetic == Kind::tensor16);
  CHECK(*share_of_limit(result) == Approx(0.792).margin(0.001));
  CHECK((result.bytes == BytesVerdict::match && result.rereads));
  CHECK(result.why.empty());

  cost.counters.traffic->written *= 2;
  CHECK(assess(gemm(8192, 8192, 8192), cost, kH100).bytes == BytesVerdict::over);
}

TEST_CASE("a decode GEMM is memory-bound, where padding is free and re-reads are not") {
  const Expected decode = gemm(16, 4096, 4096);
  Cost cost = executing(timed(15.1, 11.8), Kind::tensor16, 4 * decode.predicted.flops);
  const Assessment result = assess(decode, cost, kH100);
  CHECK(result.bound == Bound::memory);
  CHECK(share_of_limit(result) == result.floor_efficiency);
  CHECK(result.why.empty());

  cost.counters.traffic = Traffic{.read = 2 * decode.predicted.bytes, .written = 131'072};
  CHECK(assess(decode, cost, kH100).bytes == BytesVerdict::over);
}

TEST_CASE("with no counts the ceiling is the spec's, then the code's, or there is none") {
  Expected expected = gemm(4096, 4096, 4096);
  Cost cost = timed(175, 28);
  const Assessment unknown = assess(expected, cost, kH100);
  CHECK((!unknown.bound && !unknown.roofline_efficiency && !share_of_limit(unknown)));
  CHECK_THAT(unknown.why, ContainsSubstring("check.arithmetic"));

  cost.counters.listed_kind = Kind::tensor16;
  CHECK(*assess(expected, cost, kH100).roofline_efficiency == Approx(0.802).margin(0.001));
  expected.arithmetic = Kind::fp8;
  CHECK(*assess(expected, cost, kH100).roofline_efficiency == Approx(0.402).margin(0.001));
  const Cost counted = executing(cost, Kind::tensor16, expected.predicted.flops);
  CHECK(assess(expected, counted, kH100).arithmetic == Kind::tensor16);

  expected.arithmetic = Kind::int8;
  CHECK(assess(expected, cost, kH100).why ==
        "this GPU has no measured ceiling for int8 arithmetic");
}

TEST_CASE("work that is memory-bound under any ceiling needs no kind") {
  Ceilings consumer = kH100;
  consumer.float64_flops_per_second = 1e12;
  Expected light{{30'000'000, 3'235'000}};
  CHECK(roofline_time(light, {}, consumer)->us == Approx(1));
  light.has_float64 = true;
  CHECK_FALSE(roofline_time(light, {}, consumer));
  CHECK(roofline_time(light, Kind::float64, consumer)->us == Approx(30));
}

TEST_CASE("a slow product's hints fit its bound") {
  const Expected expected = gemm(4096, 4096, 4096);
  const std::int64_t flops = expected.predicted.flops;
  const auto why = [&](const Cost& cost) { return assess(expected, cost, kH100).why; };
  CHECK(why(executing(timed(400, 28), Kind::tensor16, flops)).empty());
  CHECK_THAT(why(executing(timed(260, 28), Kind::tensor16, flops / 2 * 3)),
             ContainsSubstring("tensor cores do 1.50x the predicted FLOPs"));
  CHECK(why(executing(timed(400, 28, 144), Kind::tensor16, flops)) ==
        "a partial last wave: 144 blocks are 1.09 for each multiprocessor");
  CHECK(why(executing(timed(400, 28, 33), Kind::tensor16, flops)) ==
        "its grid of 33 leaves 75% of the multiprocessors idle");
  CHECK(why(executing(timed(400, 28), Kind::tensor16, flops, "HMMA.16816.F32")) ==
        "mma.sync reaches 67% of this ceiling at most, and wgmma all of it");
  CHECK_THAT(why(executing(timed(120, 28), Kind::tensor16, flops / 10 * 6)),
             ContainsSubstring("the formula counts FLOPs that are not executed"));

  Cost spilling = executing(timed(400, 28), Kind::tensor16, flops);
  spilling.counters.arithmetic->opcodes["STL.128"] = expected.predicted.bytes / 4;
  CHECK_THAT(why(spilling), ContainsSubstring("spills and stack arrays move 4.0x"));

  Cost strided = executing(timed(400, 28), Kind::tensor16, flops);
  const std::int64_t operands = expected.predicted.bytes - expected.output_bytes;
  strided.counters.traffic = Traffic{.read = operands,
                                     .written = expected.output_bytes,
                                     .l1_read = 16 * operands,
                                     .requested = operands};
  CHECK(why(strided) == "uncoalesced loads touch 16.0x the bytes they ask for");
  // The operands came by bulk loads, which these two counters do not see.
  strided.counters.traffic->l1_read = 1600;
  strided.counters.traffic->requested = 100;
  CHECK(why(strided).empty());

  Cost naive = executing(timed(400, 28), Kind::tensor16, flops);
  naive.counters.traffic = Traffic{.read = 1'073'741'824, .written = expected.output_bytes};
  CHECK(why(naive) == "reads 16.0x the predicted bytes, which makes memory the limit");
}

TEST_CASE("the host's gaps are named, however fast the launches are") {
  Cost cost = timed(241, 230);
  cost.time->launches = 15;
  cost.time->gap_us = 136;
  CHECK(assess({{0, 700'000'000}}, cost, kH100).why ==
        "15 launches a call, with 136 µs of gaps between them");
}

TEST_CASE("no shipped ceiling is under cuBLAS's best rate on Hopper") {
  REQUIRE(shipped_profiles().contains("h100"));
  for (const auto& [name, text] : shipped_profiles()) {
    CAPTURE(name);
    const auto ceilings = Json::parse(text).at("device").at("ceilings").get<Ceilings>();
    CHECK(ceilings.rate(Kind::tensor16) > 799e12);
    CHECK(ceilings.rate(Kind::tf32) > 409e12);
    CHECK(ceilings.rate(Kind::float64) > 64e12);
    CHECK(ceilings.rate(Kind::fp8) > 1506e12);
    CHECK(ceilings.rate(Kind::int8) > 966e12);
    CHECK(ceilings.l2_bytes_per_second > ceilings.bytes_per_second);
  }
}

TEST_CASE("ceilings saved before there were tensor ceilings still open") {
  const auto old = Json::parse(R"({"bytes_per_second": 3e12, "flops_per_second": 6e13,
                                   "half_flops_per_second": 1e14, "launch_us": 0.8})")
                       .get<Ceilings>();
  CHECK(old.rate(Kind::half) == 1e14);
  CHECK_FALSE(old.rate(Kind::tensor16));
}

}  // namespace
}  // namespace poolcheck::cost
