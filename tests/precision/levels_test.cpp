// Kernels that round as fast ones do pass with no tolerance, and their wrong twins fail.

#include <map>

#include "base/precision.hpp"
#include "check/results.hpp"

namespace poolcheck::test {
namespace {

std::string here(const std::string& name) { return source_dir() / "tests/precision" / name; }

Json cases_of(const std::string& kernel, const Words& options, int status) {
  return cases_of_run(
      Words{here("ops.yaml"), "--kernel", here("kernels.py:" + kernel), "--no-shrink"} + options,
      "cpu", status);
}

const std::map<std::string, Precision> kLevels{
    {"CrossEntropy", Precision::float32}, {"EagerAttention", Precision::native},
    {"Flash", Precision::mixed},          {"FlashBackward", Precision::mixed},
    {"FlashByPython", Precision::mixed},  {"Gemm", Precision::float32},
    {"GemmFp8", Precision::fp8},          {"GemmRelu", Precision::float32},
    {"GemmTf32", Precision::tf32},        {"LayerNormBackward", Precision::native},
    {"Lerp", Precision::native},          {"NumpySoftmax", Precision::float32},
    {"QuantizeFp8", Precision::float32},  {"QuantizeInt8", Precision::float32},
    {"RmsNorm", Precision::native},       {"Rope", Precision::native},
    {"Router", Precision::float32},       {"Softmax", Precision::float32},
    {"SplitK", Precision::float32},       {"SwiGlu", Precision::native},
    {"GemmInParts", Precision::native},   {"ConvBias", Precision::native},
    {"Welford", Precision::float32}};

TEST_CASE("right kernels pass on every fill, and their workloads report the level that they meet") {
  std::map<std::string, Precision> met;
  for (const Json& row : cases_of("right", {"--case", "workload-*", "--case", "values-*"}, 0)) {
    INFO(dump(row));
    CHECK((row.at("status") == "pass" || row.at("code") == "vacuous"));
    if (row.at("workload").is_null()) continue;
    Precision& level = met[row.at("op")];
    level = std::max(level, parse_precision(row.at("precision").get<std::string>()).value());
  }
  for (const auto& [op, level] : kLevels) {
    INFO(op);
    CHECK(to_string(met.at(op)) == to_string(level));
  }
}

TEST_CASE("each wrong twin fails under the same spec") {
  std::set<std::string> caught;
  for (const Json& row : cases_of("wrong", {"--cases", "declared"}, 1)) {
    if (row.at("code") == "wrong-values" && row.at("error_kind") != "precision")
      caught.insert(row.at("op"));
  }
  for (const auto& [op, level] : kLevels) {
    INFO(op);
    // bfloat16's digits are a level too, though not the one that its spec allows.
    CHECK(caught.contains(op) == (op != "GemmTf32"));
  }
}

TEST_CASE("a kernel that meets a looser level than it is held to is told the line to add") {
  const Json cases =
      cases_of("right",
               {"--op", "Flash", "--op", "Lerp", "--op", "GemmTf32", "--workload", "even",
                "--workload", "short", "--workload", "deep", "--precision", "float32"},
               1);
  for (const Json& row : cases) {
    const std::string level(to_string(kLevels.at(row.at("op"))));
    CHECK(row.at("error_kind") == "precision");
    CHECK(row.at("precision") == level);
    CHECK_THAT(row.at("reason"), ContainsSubstring("add `precision: " + level + "`"));
  }
  const Json looser = cases_of("wrong", {"--op", "GemmTf32", "--workload", "deep"}, 1).at(0);
  CHECK(looser.at("precision_allowed") == "tf32");
  CHECK(looser.at("precision") == "mixed");
}

}  // namespace
}  // namespace poolcheck::test
