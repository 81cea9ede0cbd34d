// No false alarms on the built-in specs: our own kernels pass, and so do LibTorch's, but for the
// errors that docs/judging.md lists.

#include <algorithm>
#include <cmath>

#include "check/results.hpp"

namespace poolcheck::test {
namespace {

Json run_specs(const std::string& kernel, const Words& more, int status) {
  return cases_of_run(Words{source_dir() / "specs", "--kernel", kernel, "--no-shrink"} + more,
                      "cpu", status);
}

/// Whether this output alone is wrong, and its worst elements are all wrong in this way.
bool errs_only(const Json& row, std::size_t output, const auto& is_as_listed) {
  const Json& outputs = row.at("outputs");
  const auto is_wrong = [](const Json& each) { return each.contains("wrong_elements"); };
  return std::ranges::count_if(outputs, is_wrong) == 1 && is_wrong(outputs.at(output)) &&
         std::ranges::all_of(outputs.at(output).at("examples"), [&](const Json& example) {
           return is_as_listed(example.at("expected"), example.at("actual"));
         });
}

bool is_listed_error(const Json& row) {
  const std::string op = row.at("op");
  const bool is_half = row.at("dtype") == "float16" || row.at("dtype") == "bfloat16";
  if (row.at("code") == "unsupported") return op == "AvgPool3dFwdOp" && is_half;
  if (row.at("code") != "wrong-values") return false;
  const double roundoff = row.at("dtype") == "float16" ? 0x1p-11 : 0x1p-8;
  if (op == "MaxPool3dIndicesFwdOp") {
    const Shape shape = row.at("call").at("inputs").at(0).at("shape");
    const std::int64_t plane = shape.back() * shape[shape.size() - 2];
    return errs_only(
        row, 1, [&](std::int64_t right, std::int64_t given) { return given == right % plane; });
  }
  if (op == "AdaptiveMaxPool2dIndicesFwdOp") {
    return is_half && errs_only(row, 1, [&](double right, double given) {
             return std::abs(given - right) <= roundoff * right;
           });
  }
  if (op == "RemainderFwdOp") {
    return errs_only(row, 0, [](const Json&, const Json& given) { return given == "nan"; });
  }
  // A rounded weight errs by a share of the whole pixel, however small the weight is.
  if (op == "UpsampleBilinear2dFwdOp") {
    return is_half && row.at("outputs").at(0).at("relative_error") < 2 * roundoff;
  }
  // These round to 16 bits between steps. The error is still bounded, by a looser level.
  const bool rounds = op == "AddFwdOp" || op == "SubFwdOp";
  return rounds && is_half && row.value("precision", Json()) == "native";
}

/// A case in which no value is finite checks nothing, and is no alarm.
void check_rows(const Json& cases, const auto& is_known) {
  for (const Json& row : cases) {
    if (row.at("status") == "pass" || row.at("code") == "vacuous") continue;
    INFO(dump(row).substr(0, 1500));
    CHECK(is_known(row));
  }
  CHECK(std::ranges::count(column(cases, "status"), "pass") > 0.9 * cases.size());
}

TEST_CASE("LibTorch's CPU kernels pass the generated cases, but for their known errors") {
  const Json cases = run_specs("torch", {"--cases", "generated"}, 1);
  REQUIRE(cases.size() > 2000);
  check_rows(cases, is_listed_error);
}

TEST_CASE("the built-in kernels pass their generated cases on the CPU") {
  const Json cases = run_specs("builtin", {"--cases", "generated"}, 0);
  REQUIRE(cases.size() > 2000);
  check_rows(cases, [](const Json&) { return false; });
}

TEST_CASE("declared shapes that are judged in slices raise no false alarm") {
  // On the CPU, a call is sliced above 2^18 elements.
  const Words declared{"--op",   "MulFwdOp",
                       "--op",   "AvgPool1dFwdOp",
                       "--op",   "MaxPool1dIndicesFwdOp",
                       "--op",   "AdaptiveAvgPool2dFwdOp",
                       "--case", "workload-0-float16"};
  for (const char* kernel : {"torch", "builtin"}) {
    const Json cases = run_specs(kernel, declared, 0);
    CHECK(column(cases, "status") == Words(4, "pass"));
    CHECK(std::ranges::any_of(cases, [](const Json& row) {
      return element_count(row.at("outputs").at(0).at("shape")) > 1 << 22;
    }));
  }
}

}  // namespace
}  // namespace poolcheck::test
