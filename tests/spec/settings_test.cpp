// The keys under `check`, and what a binding says beside its tensors.

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/json.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "spec/samples.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using spec::Outcome;
using spec::ValueKind;

constexpr std::string_view kGather = R"yaml(
Gather:
  status: spec-only
  signature:
    inputs:
      table: {dtype: "float16 | float32", shape: "[V, D]", mutated: true}
      ids: {dtype: "int32 | int64", shape: "[N]"}
    outputs:
      rows: {dtype: "same_as(table)", shape: "[N, K]"}
      norms: {dtype: float32, shape: "[N]", present: "with_norms"}
    params:
      skip: {type: "int | None", default: -1}
      with_norms: {type: bool, default: false}
  workloads:
    - {table_shape: [10, 4], table_strides: [8, 1], table_offset: 3, ids_shape: [5], ids_dtype: int64, K: 4, dtypes: [float32]}
  roofline:
    vars: {held: "product(table.shape)", n: "ids.shape[0]"}
    flops: 0
    bytes: "(2 * held + n * 4) * elem_bytes + n * 8"
  check:
    family: indexing
    precision: mixed
    rules: {rows: exact, grad_table: ignore}
    independent: [N]
    values:
      table: {range: [-1, 1 / D]}
      ids: {index: V, distinct: true, sentinel: skip}
    waive:
      - {fills: non-finite, reason: Finite tables only.}
      - {when: "N > 5", reason: One block.}
    build: {include: [headers], flags: -DX}
)yaml";

spec::OpSpec gather(const std::string& text = std::string(kGather)) {
  return spec::load_text("/specs/a.yaml", text).ops.at(0);
}

}  // namespace

TEST_CASE("a workload's binding has its storage, symbols, domains and waivers") {
  REQUIRE(listed(findings(kGather)).empty());
  const spec::OpSpec op = gather();
  CHECK(op.check.family == "indexing");
  CHECK(op.check.precision == Precision::mixed);
  CHECK(op.check.build == spec::BuildSettings{.include = {"/specs/headers"}, .flags = {"-DX"}});
  const spec::Binding row = spec::bind_workload(op, 0, Dtype::float32);
  REQUIRE(row.outcome == Outcome::accepted);
  CHECK(row.call.inputs[0] == TensorDesc{"table", Dtype::float32, {10, 4}, {8, 1}, 3});
  CHECK(row.call.inputs[1].dtype == Dtype::int64);
  CHECK(row.domains[0] == spec::ValueDomain{.kind = ValueKind::range, .low = -1, .high = 0.25});
  CHECK(row.domains[1] ==
        spec::ValueDomain{.kind = ValueKind::index, .size = 10, .distinct = true, .sentinel = -1});
  CHECK(row.waived == std::vector<std::size_t>{0});
  CHECK_FALSE(row.outputs[1].present);
  CHECK(spec::tensor_bytes(op, row) == 2 * 160 + 40 + 80);

  // Only the row gives K, so the call carries it, also through JSON.
  CHECK(row.call.symbols == std::vector<Param>{{"K", {std::int64_t{4}}}});
  Call call = Json(row.call).get<Call>();
  CHECK(spec::bind(op, call).outputs == row.outputs);

  call.inputs[1].shape = {11};
  call.params = {{"with_norms", {true}}};
  const spec::Binding longer = spec::bind(op, call);
  CHECK(longer.waived == std::vector<std::size_t>{0, 1});
  CHECK(longer.outputs[1] == TensorDesc{"norms", Dtype::float32, {11}});
  call.params = {{"skip", {}}};
  CHECK(spec::bind(op, call).reason == "'ids' cannot hold 11 distinct indices below 10");
}

TEST_CASE("a mistake under `check` is a located error") {
  const std::vector<std::array<std::string, 3>> mistakes{
      {"precision: mixed", "precision: mixd", "22:16 error invalid-value"},
      {"rows: exact", "row: exact", "did you mean 'rows'?"},
      {"[N]\n    values", "[K]\n    values", "'K' is not an axis in an input's shape"},
      {"index: V", "index: W", "27:20 error unbound-name"},
      {"index: V", "offsets: V", "goes only with 'index'"},
      {"[-1, 1 / D]", "[1]", "'range' must be two bounds"},
      {"non-finite", "nonfinite", "did you mean 'non-finite'?"},
      {"{when:", "{fills: [], when:", "'fills' is empty"},
      {", reason: One block.", "", "has no 'reason'"},
      {"when: \"N > 5\", ", "", "does not say what it waives"},
      {"family: indexing", "gradient_of: Gathr", "there is no other op 'Gathr'"},
      {"family: indexing", "random: {kind: dropout, input: table, output: rows, p: q}",
       "'q' is not a param"},
      {"family: indexing", "kernel: gone.py:run", "warning missing-file: 'check.kernel' names"},
      {"family: indexing", "kernel: src\\k.cu", "a backslash does not separate folders"},
      {"family: indexing", "kernel: \"src\\new.cu\"", "a backslash does not separate folders"},
      {"family: indexing", "kernel: \"C:\\Users\\k.cu\"", "a backslash starts an escape"},
      {"family: indexing", "kernel: \"D:\\work\\k.cu\"", "a backslash starts an escape"}};
  for (const auto& [from, to, expected] : mistakes) {
    INFO(to);
    CHECK_THAT(listed(findings(edited(std::string(kGather), from, to))),
               ContainsSubstring(expected));
  }
}

TEST_CASE("each new key under `check` changes the fingerprint, and its spacing does not") {
  const std::string text(kGather);
  const std::string first = gather().fingerprint;
  CHECK(gather(edited(text, "1 / D", "1/D")).fingerprint == first);
  CHECK(spec::load_text("/elsewhere/b.yaml", text).ops[0].fingerprint == first);
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"mixed", "native"},
                                                        {"1 / D", "D"},
                                                        {"N > 5", "N > 6"},
                                                        {"-DX", "-DY"},
                                                        {"rows: exact", "rows: ignore"}}) {
    CHECK(gather(edited(text, from, to)).fingerprint != first);
  }
}

TEST_CASE("an op may only write its inputs, and an output with an input's name is that input") {
  const std::string text = R"yaml(
Scale:
  status: spec-only
  signature:
    inputs: {x: {dtype: float32, mutated: true}}
  workloads: [{x_shape: [6], dtypes: [float32]}]
  roofline: {vars: {n: "x.numel()"}, flops: n, bytes: 8 * n}
)yaml";
  CHECK(listed(findings(text)).empty());
  CHECK_THAT(listed(findings(edited(text, "8 * n", "4 * n"))), ContainsSubstring("hold 48"));
  const std::string unwritten = edited(text, ", mutated: true", "");
  CHECK_THAT(listed(findings(unwritten)), ContainsSubstring("has no output, and writes no input"));
  const std::string in_place =
      edited(unwritten, "  workloads", "    outputs: {x: {dtype: float32}}\n  workloads");
  CHECK(listed(findings(in_place)).empty());
  CHECK(gather(in_place).outputs[0].alias_of == 0U);
  CHECK(gather(in_place).inputs[0].mutated);
}

TEST_CASE("an input is written only in the calls that `mutated` names") {
  const std::string text = R"yaml(
Relu:
  status: spec-only
  signature:
    inputs: {x: {dtype: float32, mutated: true}}
    outputs: {y: {dtype: float32, shape: same_as(x)}}
    params: {inplace: {type: bool, default: false}, update: {type: bool, default: false}}
  workloads: [{x_shape: [6], dtypes: [float32]}]
  roofline: {vars: {n: "x.numel()"}, flops: n, bytes: 8 * n}
)yaml";
  const auto written = [](const std::string& yaml, const char* param) -> bool {
    return spec::bind(gather(yaml),
                      {.inputs = {{"x", Dtype::float32, {6}}}, .params = {{param, {true}}}})
        .written.at(0);
  };
  CHECK(listed(findings(text)).empty());
  CHECK(written(text, "inplace"));
  CHECK_FALSE(written(text, "update"));
  const std::string conditional = edited(text, "mutated: true", "mutated: update");
  CHECK(written(conditional, "update"));
  CHECK_FALSE(written(conditional, "inplace"));
  CHECK_THAT(listed(findings(edited(text, "mutated: true", "mutated: updat"))),
             ContainsSubstring("did you mean 'update'?"));
}

}  // namespace poolcheck::test
