// DRAM readings are an H100's, of ATen's kernels.

#include "cost/bytes.hpp"

#include <catch2/catch_test_macros.hpp>
#include <vector>

namespace poolcheck::cost {
namespace {

constexpr std::int64_t kMillion = 1 << 20;

TensorDesc floats(Shape shape, Shape strides = {}) {
  return {"x", Dtype::float32, std::move(shape), std::move(strides)};
}

Expected expect(std::int64_t bytes, const std::vector<Input>& inputs,
                const std::vector<TensorDesc>& outputs) {
  return expected_cost(Prediction{0, bytes}, inputs, outputs);
}

std::optional<BytesVerdict> verdict(const Expected& expected, const Traffic& traffic) {
  return assess(expected, {.counters = {.traffic = traffic}}, {}).bytes;
}

TEST_CASE("a layout touches whole fetches of 64 bytes") {
  CHECK(touched_bytes(floats({8, 100})) == 3200);
  CHECK(touched_bytes(floats({8, 100}, {1, 8})) == 3200);
  CHECK(touched_bytes(floats({8, 100}, {0, 1})) == 400);
  CHECK(touched_bytes(floats({8, 0})) == 0);
  CHECK(touched_bytes(floats({100}, {2})) == 796);
  CHECK(touched_bytes(floats({100}, {32})) == 6400);
  CHECK(touched_bytes(floats({8, 24}, {128, 1})) == 8L * 128);
  CHECK(touched_bytes(floats({8, 24}, {129, 1})) == 8L * (96 + 60));
}

TEST_CASE("a strided input is judged, and its floor is set, by what it must touch") {
  const std::int64_t count = 2 * kMillion;
  const Expected every_32nd = expect(8 * count, {{floats({count}, {32})}}, {floats({count})});
  CHECK(verdict(every_32nd, {134'232'320, 4 * count}) == BytesVerdict::match);
  CHECK(verdict(every_32nd, {2L * 134'232'320, 4 * count}) == BytesVerdict::over);
  CHECK(floor_bytes(every_32nd).read == 64 * count);

  const Expected dense = expect(8 * count, {{floats({count})}}, {floats({count})});
  CHECK(verdict(dense, {.read = 8 * count, .written = 4 * count, .requested = 4 * count}) ==
        BytesVerdict::over);
}

TEST_CASE("bulk stores to rows that start within a sector may count a quarter more") {
  // An H100 counted 16,969,728 bytes for a kernel that stored each element of 3072 planes once,
  // nearly all in bulk. The other numbers are made up.
  const auto verdict_for = [](const Shape& shape, std::int64_t written, std::int64_t in_bulk) {
    const Expected expected = expect(30'105'600, {{floats(shape)}}, {floats(shape)});
    return verdict(expected, {.read = 15'055'872, .written = written, .written_in_bulk = in_bulk});
  };
  CHECK(verdict_for({3072, 35, 35}, 16'969'728, 16'900'000) == BytesVerdict::match);
  CHECK(verdict_for({3072, 35, 35}, 16'969'728, 0) == BytesVerdict::over);
  CHECK(verdict_for({3072, 35, 35}, 22'000'000, 22'000'000) == BytesVerdict::over);
  CHECK(verdict_for({35, 35, 3072}, 16'969'728, 16'900'000) == BytesVerdict::over);
}

TEST_CASE("an op that skips elements may fetch them, but may not ask for them") {
  const Expected slice = expect(8 * kMillion, {{floats({2 * kMillion})}}, {floats({kMillion})});
  Traffic traffic{.read = 8 * kMillion, .written = 4 * kMillion, .requested = 4 * kMillion};
  CHECK(verdict(slice, traffic) == BytesVerdict::match);
  traffic.requested *= 2;
  CHECK(verdict(slice, traffic) == BytesVerdict::over);
}

TEST_CASE("a gather pays a fetch for each short run, and nothing for a repeated one") {
  const auto indices = [](std::int64_t count, std::int64_t distinct) {
    return Input{{"index", Dtype::int64, {count}}, false, distinct};
  };
  const Expected elements =
      expect(16 * kMillion, {{floats({64 * kMillion})}, indices(kMillion, 1'040'000)},
             {floats({kMillion})});
  CHECK(verdict(elements, {71'929'600, 4 * kMillion}) == BytesVerdict::match);
  CHECK(verdict(elements, {256 * kMillion, 4 * kMillion}) == BytesVerdict::over);

  const std::int64_t row = 4096;
  const Expected rows = expect(8192 * (8 + 2 * row), {{floats({32000, 1024})}, indices(8192, 4096)},
                               {floats({8192, 1024})});
  CHECK(verdict(rows, {4096 * row, 8192 * row}) == BytesVerdict::match);
  CHECK(verdict(rows, {2048 * row, 8192 * row}) == BytesVerdict::under);
  CHECK(verdict(rows, {10'000 * row, 8192 * row}) == BytesVerdict::over);
}

TEST_CASE("an input that is updated counts as read and as written") {
  const std::int64_t bytes = 4 * kMillion;
  const std::vector<Input> inputs = {{floats({kMillion}), true}, {floats({kMillion})}};
  const Expected add = expect(3 * bytes, inputs, {});
  CHECK(verdict(add, {2 * bytes, bytes}) == BytesVerdict::match);
  CHECK(verdict(add, {2 * bytes, 2 * bytes}) == BytesVerdict::over);
  CHECK((floor_bytes(add).read == 2 * bytes && floor_bytes(add).written == bytes));
  CHECK(expected_cost({}, inputs, {}).predicted.bytes == 3 * bytes);

  const Expected append =
      expect(2 * bytes, {{floats({100 * kMillion}), true}, {floats({kMillion})}}, {});
  CHECK(verdict(append, {bytes, bytes}) == BytesVerdict::match);
  CHECK(verdict(append, {100 * bytes, 100 * bytes}) == BytesVerdict::over);
}

TEST_CASE("partial sums beside a scalar are no finding, and a large excess is given in bytes") {
  const Expected loss{{0, 262'176'770}, 2};
  CHECK(verdict(loss, {262'200'000, 59'420}) == BytesVerdict::match);
  CHECK(assess(loss, {.counters = {.traffic = Traffic{262'200'000, 5'000'000}}}, {}).why ==
        "writes 5000000 bytes where 2 are predicted");
}

TEST_CASE("reads are not blamed on a kernel while other work reads DRAM") {
  const Expected copy{{0, 8 * kMillion}, 4 * kMillion};
  Traffic traffic{.read = 6 * kMillion, .written = 4 * kMillion, .idle_read = 12'544};
  CHECK(judge_reads(copy, traffic) == BytesVerdict::over);
  traffic.idle_read = kMillion;
  CHECK_FALSE(judge_reads(copy, traffic));
  CHECK(verdict(copy, traffic) == BytesVerdict::match);
}

}  // namespace
}  // namespace poolcheck::cost
