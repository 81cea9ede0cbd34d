#include "inputs/draw.hpp"

#include <ATen/TensorOperators.h>
#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

#include "cases/generate.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::inputs {
namespace {

using cases::Fill;

/// An op with one workload, whose output has the shape of the first input unless `output` gives
/// one.
struct Op {
  Op(const std::string& api, const std::string& inputs, const std::string& row,
     const std::string& more = "", const std::string& check = "") {
    const test::TempDir folder;
    specs = spec::load({folder.write("op.yaml", fmt::format(R"(Op:
  ref_api: {}
  status: implemented
  signature: {{inputs: {{{}}}, outputs: {{out: {{dtype: float32, shape: "[1]"}}}}{}}}
  workloads: [{{label: one, {}, dtypes: [float32]}}]
  roofline: {{flops: "1", bytes: "1"}}
  check: {{{}}}
)",
                                                            api, inputs, more, row, check))});
    REQUIRE(specs.ops.size() == 1);
  }

  [[nodiscard]] Tensors draw(Fill fill, std::uint64_t seed = 1) const {
    cases::Case item = cases::declared(specs.ops.front(), seed).at(0);
    item.fill = fill;
    return draw_inputs(specs.ops.front(), item, at::kCPU);
  }

  spec::SpecSet specs;
};

bool every(const at::Tensor& truths) { return truths.all().item<bool>(); }
bool some(const at::Tensor& truths) { return truths.any().item<bool>(); }

std::set<std::int64_t> distinct(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.to(at::kLong).contiguous().view(-1);
  return {flat.data_ptr<std::int64_t>(), flat.data_ptr<std::int64_t>() + flat.numel()};
}

TEST_CASE("every fill stays within each kind of domain") {
  const Op op(
      "none",
      R"(p: {dtype: bfloat16, shape: "[N]"}, scale: {dtype: float32, shape: "[N]"},
                 ids: {dtype: int32, shape: "[N, K]"}, cu: {dtype: int32, shape: "[B + 1]"},
                 order: {dtype: int64, shape: "[N]"}, keep: {dtype: float16, shape: "[N]"},
                 codes: {dtype: int8, shape: "[N]"})",
      "p_shape: [300], ids_shape: [300, 4], cu_shape: [7]", "",
      "values: {p: {range: [0.1, 0.999]}, scale: positive, ids: {index: 6, distinct: true}, "
      "cu: {offsets: N}, order: permutation, keep: mask, codes: {range: [-8, 7]}}");
  for (const Fill fill : cases::all_fills()) {
    INFO(to_string(fill));
    const Tensors drawn = op.draw(fill);
    CHECK((every(drawn[0].to(at::kDouble) >= 0.1) && every(drawn[0].to(at::kDouble) <= 0.999)));
    CHECK((every(drawn[1] > 0) && every(drawn[1].isfinite())));
    CHECK((every(drawn[2] >= 0) && every(drawn[2] < 6) &&
           every(std::get<0>(drawn[2].sort()).diff() > 0)));
    CHECK((every(drawn[3][0] == 0) && every(drawn[3][-1] == 300) && every(drawn[3].diff() >= 0)));
    CHECK((distinct(drawn[4]).size() == 300 && every(drawn[4] >= 0) && every(drawn[4] < 300)));
    CHECK(every((drawn[5] == 0) | (drawn[5] == 1)));
    CHECK((every(drawn[6] >= -8) && every(drawn[6] <= 7)));
  }
  CHECK(every(op.draw(Fill::normal)[3].diff() > 0));
  CHECK(some(op.draw(Fill::ties)[3].diff() == 0));
  CHECK(distinct(op.draw(Fill::normal)[6]).size() == 16);
}

TEST_CASE("an embedding's indices reach the whole table and its padding row") {
  const Op op("torch.nn.functional.embedding",
              R"(input: {dtype: int64, shape: "[T]"}, weight: {dtype: float32, shape: "[V, D]"})",
              "input_shape: [16384], weight_shape: [32000, 1], padding_idx: 5",
              ", params: {padding_idx: {type: int}}");
  const at::Tensor indices = op.draw(Fill::normal)[0];
  const std::set<std::int64_t> rows = distinct(indices);
  CHECK((rows.size() > 10'000 && *rows.begin() >= 0 && *rows.rbegin() < 32000));
  CHECK(indices.eq(5).sum().item<std::int64_t>() > 1000);
  CHECK(distinct(op.draw(Fill::ties)[0]).size() <= 5);
}

TEST_CASE("a loss's targets include the ignored one") {
  const Op op("torch.nn.functional.cross_entropy",
              R"(input: {dtype: float32, shape: "[T, V]"}, target: {dtype: int64, shape: "[T]"})",
              "input_shape: [200, 3], target_shape: [200]",
              ", params: {ignore_index: {type: int, default: -100}}");
  CHECK(distinct(op.draw(Fill::normal)[1]) == std::set<std::int64_t>{-100, 0, 1, 2});
  CHECK(distinct(op.draw(Fill::lowest)[1]) == std::set<std::int64_t>{-100});
}

TEST_CASE("a loss has a case with masked classes, and with no label among them") {
  const Op op("torch.nn.functional.cross_entropy",
              R"(input: {dtype: float32, shape: "[T, V]"}, target: {dtype: int64, shape: "[T]"})",
              "input_shape: [32, 512], target_shape: [32]");
  const spec::OpSpec& loss = op.specs.ops.front();
  const std::vector<cases::Case> all = cases::generated(loss, cases::Depth::quick, 0);
  const auto masked = std::ranges::find(all, "masked-classes", &cases::Case::label);
  REQUIRE(masked != all.end());
  const Tensors drawn = draw_inputs(loss, *masked, at::kCPU);
  CHECK(every(drawn[0][0].slice(0, 0, 2048).isinf()));
  CHECK(every(drawn[0].gather(1, drawn[1].unsqueeze(1)).isfinite()));
}

TEST_CASE("a scatter never writes one place twice") {
  const Op op("torch.scatter",
              R"(input: {dtype: float32, shape: "[V, D]"}, index: {dtype: int64, shape: "[T, D]"},
                 src: {dtype: float32, shape: "[T, D]"})",
              "input_shape: [9, 40], index_shape: [7, 40], dim: 0", ", params: {dim: {type: int}}");
  for (const Fill fill : {Fill::normal, Fill::ties, Fill::ones}) {
    const at::Tensor index = op.draw(fill)[1];
    CHECK((every(std::get<0>(index.sort(0)).diff(1, 0) > 0) && every(index < 9)));
  }
}

TEST_CASE("integers of no known domain are safe as indices") {
  const Op op("none",
              R"(table: {dtype: float32, shape: "[V, D]"}, ids: {dtype: int64, shape: "[T]"})",
              "table_shape: [11, 64], ids_shape: [500]");
  for (const Fill fill : cases::all_fills()) {
    const at::Tensor ids = op.draw(fill)[1];
    CHECK((every(ids >= 0) && every(ids < 11)));
  }
}

TEST_CASE("sparse values leave most rows and columns finite, and a waiver all of them") {
  const std::string input = R"(a: {dtype: float32, shape: "[M, K]"})";
  const at::Tensor spoilt =
      ~Op("none", input, "a_shape: [19, 67]").draw(Fill::sparse)[0].isfinite();
  for (const std::int64_t axis : {0, 1}) {
    const auto count = spoilt.any(axis).sum().item<std::int64_t>();
    CHECK((count > 0 && count <= 4));
  }
  const Op finite("none", input, "a_shape: [19, 67]", "",
                  "waive: [{fills: [non-finite], reason: No.}]");
  for (const Fill fill : cases::all_fills()) CHECK(every(finite.draw(fill)[0].isfinite()));
}

TEST_CASE("the greatest value of a long row is not always near its start") {
  const Op op("none", R"(a: {dtype: float32, shape: "[N]"})", "a_shape: [200000]");
  int late = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    late += op.draw(Fill::normal, seed)[0].argmax().item<std::int64_t>() > 65536 ? 1 : 0;
  }
  CHECK(late >= 4);
}

}  // namespace
}  // namespace poolcheck::inputs
