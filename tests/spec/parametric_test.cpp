// TileOPs' parametric dialect, on entries of our own.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <set>

#include "base/files.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "spec/samples.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using spec::Outcome;
using spec::ValueKind;

std::string sample() { return read_file(sample_path("parametric.yaml")); }

std::string tensors(const spec::Binding& binding) {
  std::string text;
  for (const auto* group : {&binding.call.inputs, &binding.outputs}) {
    for (const TensorDesc& one : *group) {
      if (one.present)
        text +=
            fmt::format("{}:{}[{}] ", one.name, info(one.dtype).name, fmt::join(one.shape, ","));
    }
  }
  return text;
}

/// The value of an expression, as the `let` of an op.
std::string value_of(const std::string& expression) {
  const spec::SpecSet specs = spec::load_text(
      "a.yaml",
      fmt::format(
          "A: {{status: spec-only, roofline: {{flops: 0}}, signature: {{let: {{v: \"{}\"}}, "
          "outputs: {{y: {{dtype: bool, shape: []}}}}}}}}",
          expression));
  REQUIRE(listed(specs.diagnostics).empty());
  const spec::Binding binding = spec::bind(specs.ops[0], {});
  return binding.symbols.contains("v") ? to_string(binding.symbols.at("v")) : "error";
}

}  // namespace

TEST_CASE("a parametric row gives the tensors, and the tensors give the row's indices back") {
  REQUIRE(listed(findings(sample())).empty());
  const spec::SpecSet specs = spec::load_text("a.yaml", sample());
  const spec::OpSpec& linear = specs.ops[0];
  const spec::Binding plain = spec::bind_workload(linear, 0, Dtype::bfloat16);
  CHECK(tensors(plain) == "x:bfloat16[2,3,16] weight:bfloat16[16,12] y:bfloat16[2,3,12] ");
  CHECK(plain.predicted == Prediction{2L * 6 * 16 * 12, 2L * (96 + 192 + 72)});
  CHECK(plain.call.symbols.empty());
  CHECK(linear.outputs[0].axes_at(3) == std::vector<std::string>{"", "", "N"});

  // The third case repeats a dtype of its row under each index, so it is a workload of its own.
  REQUIRE(linear.workloads.size() == 3);
  CHECK(tensors(spec::bind_workload(linear, 2, Dtype::float16)) ==
        "x:float16[8] weight:float16[4,8] bias:float32[4] y:float32[4] ");

  for (const spec::OpSpec& op : specs.ops) {
    for (std::size_t row = 0; row < op.workloads.size(); ++row) {
      const spec::Binding first = spec::bind_workload(op, row, op.workloads[row].dtypes[0]);
      const spec::Binding again = spec::bind(op, first.call);
      INFO(op.name << " " << row << ": " << again.reason);
      CHECK(again.outcome == Outcome::accepted);
      CHECK(tensors(again) == tensors(first));
      CHECK(again.symbols == first.symbols);
      CHECK(again.domains == first.domains);
      CHECK(again.predicted == first.predicted);
    }
  }
}

TEST_CASE("a call that a parametric signature forbids is rejected with the cause") {
  const spec::SpecSet specs = spec::load_text("a.yaml", sample());
  const auto reason = [&](Shape x, Shape weight, Dtype dtype = Dtype::float16) {
    const spec::Binding binding = spec::bind(
        specs.ops[0],
        {.inputs = {{"x", Dtype::float16, std::move(x)}, {"weight", dtype, std::move(weight)}}});
    CHECK(binding.outcome == Outcome::rejected);
    return binding.reason;
  };
  CHECK_THAT(reason({5, 7}, {7, 4}),
             ContainsSubstring("'x' has the shape [5, 7], which does not fit [*B, 2 * K]"));
  CHECK_THAT(reason({}, {2, 4}), ContainsSubstring("'x' has the shape []"));
  CHECK_THAT(reason({5, 8}, {6, 4}), ContainsSubstring("depth"));
  CHECK_THAT(reason({5, 8}, {8, 6}), ContainsSubstring("`N % 4 == 0` is false"));
  CHECK(reason({5, 8}, {8, 4}, Dtype::bfloat16) == "'weight' must be float16, not bfloat16");
}

TEST_CASE("generators give values, and without their lengths `requires` gives a domain") {
  const spec::SpecSet specs = spec::load_text("a.yaml", sample());
  const spec::OpSpec& op = specs.ops[1];
  const spec::Binding ragged = spec::bind_workload(op, 0, Dtype::float32);
  CHECK(tensors(ragged) == "x:float32[16] offsets:int32[4] y:float32[16] totals:float32[3] ");
  CHECK(ragged.domains[1] == spec::ValueDomain{.kind = ValueKind::given, .values = {0, 3, 3, 16}});
  CHECK(*ragged.call.param("start_scalar") == Literal{std::int64_t{0}});
  CHECK(ragged.predicted->bytes == 4L * (16 + 4 + 16 + 3));
  Call resized = ragged.call;
  resized.inputs[0].shape = {100};
  CHECK_THAT(spec::bind(op, resized).reason,
             ContainsSubstring("does not meet `prefix_offsets(S)`"));
  resized.symbols.clear();
  CHECK(spec::bind(op, resized).domains[1] ==
        spec::ValueDomain{.kind = ValueKind::offsets, .size = 100});

  // In place, the input counts twice and its alias not at all.
  const spec::Binding even = spec::bind_workload(op, 1, Dtype::float32);
  CHECK(even.written == std::vector{true, false, false});
  CHECK(even.predicted->bytes == 4L * (2 * 16 + 5 + 1 + 4));
  CHECK(tensors(spec::bind_workload(op, 2, Dtype::float32)) == "x:float32[32] y:float32[32] ");
}

TEST_CASE("a mistake in a parametric entry gives one located error, and costs that op alone") {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"K: Dim, N", "K: Dimm, N",
       "21:27 error invalid-type: there is no kind 'Dimm' | did you mean 'Dim'?"},
      {"[*B, N]", "[*B, M]", "error unbound-name: 'M' is not"},
      {"is: \"[C, R]\"", "is: \"[C, Q]\"", "20:29 error unbound-name: 'Q' is not"},
      {"Matrix[transposed, depth, N]", "Matrx[transposed, depth, N]", "did you mean 'Matrix'?"},
      {"Matrix[transposed, depth, N]", "Matrix[transposed, N]", "takes 3 arguments, not 2"},
      {"is: \"[C, R]\"", "is: \"Matrix[flipped, C, R]\"", "limit-exceeded"},
      {"\"prod(B)\"", "\"volume(B)\"", "32:14 error invalid-form: there is no function 'volume'"},
      {"\"prod(B)\"", "\"rows + 1\"", "depends on itself"},
      {"rows: \"prod(B)\"", "N: \"prod(B)\"", "'N' is declared twice"},
      {"{dtype: W,", "{dtype: V,", "'V' is not a dtype, a DType index or a param"},
      {"N % 4 == 0", "N == 4 or 12", "misparsed-rule: 12 is a condition of its own"},
      {"N % 4 == 0", "N == 12 if transposed else K", "misparsed-rule: this parses as"},
      {"N % 4 == 0", "T != 'fp16'", "there is no dtype 'fp16' | did you mean 'float16'?"},
      {"N % 4 == 0", "N > 4", "in workload 'biased', the rule `N > 4` is false"},
      {"\"2 * K\"", "\"K ^ 2\"", "'^' is exclusive or, not a power"},
      {"K: 8, N: 12", "K: 8",
       "37:5 error missing-param: in workload 'plain', the index 'N' has no value"},
      {"N: 12", "N: 10", "37:26 error rule-violated"},
      {"N: 12", "N: 12, transpose: true", "did you mean 'transposed'?"},
      {"{T: bfloat16}]", "{T: float32}]", "dtype-mismatch"},
      {"N: 12, dtype_cases: [{T: float16}, {T: bfloat16}]", "N: 12", "do not give 'T'"},
      {"some: [bias]", "some: [weight]", "'weight' is not an optional input"},
      {"[3, 0, 13]", "[3, 0, 12]", "holds (0, 3, 3, 15), which does not meet `prefix_offsets(S)`"},
      {"prefix_sum(lengths)", "zigzag(lengths)",
       "unsupported-dialect: poolcheck does not know the generator 'zigzag'"},
      {"\"Number | Tensor\"", "\"list[Tensor]\"", "unsupported-dialect: 'start' is a list[Tensor]"},
      {"start: 2.5", "start: -2.5", "rule-violated"},
      {"tile: 16", "tile: 4", "% 8 == 0"},
      {"order: rows", "order: row", "'rows' , 'columns'"}};
  for (const auto& [from, to, expected] : mistakes) {
    const std::vector<Diagnostic> found = findings(edited(sample(), from, to));
    INFO(to << "\n" << listed(found));
    CHECK(found.size() == 1);
    CHECK_THAT(listed(found), ContainsSubstring(expected));
    CHECK(std::ranges::count(found, "", &Diagnostic::op) == 0);
  }
}

TEST_CASE("a parametric rule may choose between conditions of any kind") {
  for (const char* other : {"present(bias) or K > 0", "valid_axes(0, 1)", "wide"}) {
    const std::string text = edited(sample(), "    let:\n", "    let:\n      wide: \"N > 2\"\n");
    CHECK(listed(findings(edited(text, "N % 4 == 0",
                                 fmt::format("N == 4 if transposed else {}", other))))
              .empty());
  }
}

TEST_CASE("the parametric dialect's functions give what it defines") {
  const std::vector<std::pair<std::string, std::string>> values{
      {"per_axis((3, None), 1, 2, fallback=7)", "7"},
      {"per_axis((3,), 0, 2)", "error"},
      {"conv.out(2, 5, 2, 0, 1)", "-1"},
      {"pool.out(6, 3, 2, 0, 1, True)", "3"},
      {"pool.out(5, 2, 3, 1, 1, True)", "2"},
      {"ceil_div(-7, 2)", "-3"},
      {"reduced((2, 3, 4), (0, -1), True, 'full')", "[1, 3, 1]"},
      {"reduced((2, 3), (), False, 'noop')", "[2, 3]"},
      {"reduced((2, 3), (), False, 'reject')", "error"},
      {"reduced((2, 3), 2, False, 'full')", "error"},
      {"(valid_axes(-1, 0), valid_axes(2, 2), unique_axes((0, -2), 2))", "[True, False, False]"},
      {"concat(((2, 3), (2, 5)), -1)", "[2, 8]"},
      {"balanced_sizes(8, 3)", "[3, 3, 2]"},
      {"min((), default=4)", "4"},
      {"(promote(('uint8', 'int8')), promote((float16, bfloat16, int64)))", "['int16', 'float32']"},
      {"(category(True), category(1.5), category(uint8))", "['bool', 'float', 'int']"},
      {"(representable(-255, uint8), representable(128, int8), representable(inf, float8_e4m3fn))",
       "[True, False, False]"},
      {"mhc.expansion(24)", "4"}};
  for (const auto& [expression, expected] : values) {
    INFO(expression);
    CHECK(value_of(expression) == expected);
  }
}

TEST_CASE("a window's roofline equals a count of its taps one by one") {
  const spec::SpecSet specs = spec::load_text("a.yaml", R"yaml(
Pool:
  status: spec-only
  signature:
    forall: {N: Dim, C: Dim, L_in: Dim}
    params: {kW: {type: int}, sW: {type: int}, pW: {type: int}, dW: {type: int}}
    inputs: {input: {dtype: int8, shape: "[N, C, L_in]"}}
    outputs: {output: {dtype: int8, shape: "[N, C, L_out]"}}
    let: {L_out: "pool.out(L_in, kW, sW, pW, dW, True)"}
  roofline: {func: tileops._perf.formulas.pool_roofline}
)yaml");
  std::mt19937 random(7);
  const auto draw = [&](std::uint32_t count) {
    return static_cast<std::int64_t>(random() % count);
  };
  for (int trial = 0; trial < 300; ++trial) {
    const Shape v{1 + draw(30), 1 + draw(6), 1 + draw(5), draw(7), 1 + draw(4)};
    const spec::Binding binding = spec::bind(
        specs.ops[0], {.inputs = {{"input", Dtype::int8, {1, 1, v[0]}}},
                       .params = {{"kW", {v[1]}}, {"sW", {v[2]}}, {"pW", {v[3]}}, {"dW", {v[4]}}}});
    const std::int64_t outputs = binding.outputs.at(0).shape[2];
    std::multiset<std::int64_t> taps;
    for (std::int64_t i = 0; i < outputs * v[1]; ++i) {
      const std::int64_t position = i / v[1] * v[2] - v[3] + i % v[1] * v[4];
      if (position >= 0 && position < v[0]) taps.insert(position);
    }
    INFO(fmt::format("{}", fmt::join(v, " ")));
    CHECK(binding.predicted ==
          Prediction{std::ssize(taps), outputs + std::ssize(std::set(taps.begin(), taps.end()))});
  }
}

TEST_CASE("each generator's values have its shape and meet the requirement that goes with it") {
  const std::string tight = "{contiguous: {packing: tight, metadata_kind: per_row, alignment: 1}}";
  const std::string aligned =
      "{contiguous: {packing: aligned, metadata_kind: physical_psum, alignment: 4}}";
  const std::vector<std::array<std::string, 4>> rows{
      {"exclusive_prefix_sum(L)", "exclusive_prefix_of(L)", tight, "0 3 4"},
      {"padded_exclusive_prefix_sum(L, 3)", "max_segment(6)", tight, "0 6 9"},
      {"packed_positions(L)", "in_range(0, 3)", tight, "0 1 2 0 0 1"},
      {"chunk_indices(L, 2)", "indices_within((0, 2, 3, 4))", tight, "0 0 0 1 1 0 2 0"},
      {"token_indices((2, 1))", "token_rows_of((0, 2, 3))", tight, "0 0 0 1 1 0"},
      {"chunk_offsets(L, 2)", "chunk_offsets_of((0, 3, 4, 6), 2)", tight, "0 2 3 4"},
      {"full((2,), 5)", "attn.paged_fits((0, 1, 3), 7)", tight, "5 5"},
      {"key_windows(L, 2, 3, 'start')", "sums_to(7)", tight, "0 3 4"},
      {"paged_block_table(2, 2, 4)", "sums_to(6)", tight, "0 3 2 1"},
      {"nsa_block_indices((2,), 8, 2, 1)", "in_range(0, 3)", tight, "0 2 0 2"},
      {"causal_topk_indices(1, 1, 1, 2, 9, 0, 1)", "in_range(0, 10)", tight, "0 9"},
      {"attn.sparse_topk_positions((1,), 1, 2)", "in_range(-1, 1)", tight, "0 -1"},
      {"moe.layout_metadata(p, 5, 2)", "moe.layout_valid(p, 5, 2)", tight, "0 0 0 1 1"},
      {"moe.layout_metadata(p, 12, 2)", "moe.layout_valid(p, 12, 2)", aligned, "6 10"},
      {"moe.routed_metadata(p, 3, L)", "moe.layout_valid(p, 12, 3)", aligned, "3 5 10"},
      {"moe.routed_metadata(p, 2, (9,))", "moe.layout_valid(p, 16, 2)", "{masked: {max_m: 8}}",
       "5 4"}};
  for (const auto& [generator, requirement, layout, expected] : rows) {
    const spec::SpecSet specs =
        spec::load_text("a.yaml", fmt::format(R"yaml(
A:
  status: spec-only
  signature:
    forall: {{S: Shape, L: "Seq[Int]"}}
    params: {{p: {{type: dict}}}}
    inputs: {{x: {{dtype: int32, shape: "[*S]", mutated: true, values: "{}", requires: ["{}"]}}}}
  workloads: [{{L: [3, 1, 2], p: {}}}]
  roofline: {{flops: 0}}
)yaml",
                                              generator, requirement, layout));
    const spec::Binding binding = spec::bind_workload(specs.ops[0], 0, Dtype::int32);
    INFO(generator << ": " << binding.reason << listed(specs.diagnostics));
    REQUIRE(binding.outcome == Outcome::accepted);
    CHECK(fmt::format("{}", fmt::join(binding.domains[0]->values, " ")) == expected);
    CHECK(std::ssize(binding.domains[0]->values) == element_count(binding.call.inputs[0].shape));
  }
}

}  // namespace poolcheck::test
