// The real program on a real manifest and its history.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "base/json.hpp"
#include "spec/bind.hpp"
#include "spec/load.hpp"
#include "spec/samples.hpp"
#include "spec/validate.hpp"
#include "support/support.hpp"

namespace poolcheck::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Names = std::set<std::string>;
using Row = std::map<std::string, std::string>;

std::string manifest() { return tileops_dir() / "manifest"; }
std::string history(const char* name) { return tileops_dir() / "history" / name; }

std::vector<Row> expected(const char* name, const char* folder = "expected") {
  std::ifstream file(tileops_dir() / folder / name);
  std::vector<std::string> header;
  std::vector<Row> rows;
  std::string line;
  while (std::getline(file, line) && line.starts_with('#')) {
  }
  std::istringstream titles(line);
  for (std::string title; std::getline(titles, title, '\t');) header.push_back(title);
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    Row& row = rows.emplace_back();
    for (const std::string& title : header) std::getline(cells, row[title], '\t');
  }
  return rows;
}

Names ops_in(const std::vector<Json>& diagnostics) {
  Names ops;
  for (const Json& one : diagnostics) ops.insert(one.at("op").get<std::string>());
  return ops;
}

/// As "FILE:LINE".
Names places_of(const std::vector<Json>& diagnostics, std::string_view severity = "error") {
  Names places;
  for (const Json& one : diagnostics) {
    if (one.at("severity").get<std::string>() != severity) continue;
    const std::filesystem::path file = one.at("file").get<std::string>();
    places.insert(fmt::format("{}:{}", file.filename().string(), one.at("line").get<int>()));
  }
  return places;
}

}  // namespace

TEST_CASE("roofline reproduces the FLOPs, bytes and shapes that Python gives for the manifest") {
  const Json report = report_of({"roofline", manifest(), "--bind-shape-symbols"}, 1);
  std::map<std::string, Json> cases;
  for (const Json& one : report.at("cases")) {
    cases[fmt::format("{} {} {}", one.at("op").get<std::string>(), one.at("workload").get<int>(),
                      one.at("dtype").get<std::string>())] = one;
  }
  CHECK(cases.size() == 1049);
  const auto key_of = [](const Row& row) {
    return fmt::format("{} {} {}", row.at("op"), row.at("workload"), row.at("dtype"));
  };
  const auto is_masked_fill = [](const Row& row) { return row.at("op").starts_with("MaskedFill"); };

  Names predicted;
  for (const char* table : {"roofline_expected.tsv", "roofline_expected_func.tsv"}) {
    for (const Row& row : expected(table)) {
      if (row.contains("func") && is_masked_fill(row)) continue;
      INFO(key_of(row));
      const Json& ours = cases.at(key_of(row)).at("predicted");
      REQUIRE(ours.is_object());
      CHECK(ours.at("flops").dump() == row.at("flops"));
      CHECK(ours.at("bytes").dump() == row.at("bytes"));
      predicted.insert(row.at("op"));
    }
  }
  CHECK(predicted.size() == 91 + 21);

  Names shaped;
  for (const Row& row : expected("shapes_expected.tsv")) {
    if (is_masked_fill(row)) continue;
    INFO(key_of(row));
    std::string found;
    for (const Json& output : cases.at(key_of(row)).at("outputs")) {
      if (output.at("name") != row.at("output")) continue;
      found = output.at("shape").dump() + output.at("dtype").get<std::string>();
    }
    CHECK(found == row.at("shape") + row.at("out_dtype"));
    shaped.insert(row.at("op"));
  }
  CHECK(shaped.size() == 22 + 12);
}

TEST_CASE("validate finds the manifest's known defects, and no other error") {
  const Json report = report_of({"validate", manifest()}, 1);
  Names unbound{"SiluAndMulFwdOp", "GeluAndMulFwdOp", "GeluTanhAndMulFwdOp", "AlibiFwdOp",
                "SinusoidalFwdOp"};
  for (const int rank : {1, 2, 3}) {
    for (const char* op :
         {"AvgPool{}dFwdOp", "MaxPool{}dFwdOp", "MaxPool{}dIndicesFwdOp", "Conv{}dFwdOp"}) {
      unbound.insert(fmt::format(fmt::runtime(op), rank));
    }
  }
  CHECK(ops_in(with_code(report, "unbound-name")) == unbound);
  CHECK(places_of(with_code(report, "rule-violated")) ==
        Names{"normalization.yaml:516", "normalization.yaml:517", "normalization.yaml:518"});
  CHECK(places_of(with_code(report, "misparsed-rule")).size() == 6);
  CHECK(places_of(with_code(report, "misparsed-rule")).contains("convolution.yaml:37"));
  CHECK(ops_in(with_code(report, "name-clash")) ==
        Names{"GatedDeltaNetBHTDFwdOp", "GatedDeltaNetBTHDFwdOp", "GatedDeltaNetBwdOp",
              "DeltaNetFwdOp", "DeltaNetBwdOp", "Mamba2FwdOp"});
  CHECK(ops_in(with_code(report, "no-output-shape")) ==
        Names{"DropoutFwdOp", "MoePermuteAlignFwdOp"});

  Names error_codes;
  for (const Json& one : report.at("diagnostics")) {
    if (one.at("severity") == "error") error_codes.insert(one.at("code").get<std::string>());
  }
  CHECK(error_codes == Names{"unbound-name", "rule-violated", "misparsed-rule", "name-clash"});
}

TEST_CASE("roofline gives the table's tensors, FLOPs and bytes for the parametric manifest") {
  const std::string folder = tileops_dir() / "parametric" / "manifest";
  const Json report = report_of({"roofline", folder}, 0);
  CHECK(report.at("cases").size() == 353);
  Names ours;
  for (const Json& one : report.at("cases")) {
    REQUIRE(one.at("predicted").is_object());
    Names tensors;
    for (const Json* group : {&one.at("call").at("inputs"), &one.at("outputs")}) {
      for (const Json& tensor : *group) {
        if (!tensor.value("present", true)) continue;
        tensors.insert(fmt::format("{}:{}{}", tensor.at("name").get<std::string>(),
                                   tensor.at("dtype").get<std::string>(),
                                   tensor.at("shape").dump()));
      }
    }
    ours.insert(fmt::format("{} {} {} {} {}", one.at("op").get<std::string>(),
                            one.at("workload").dump(), one.at("predicted").at("flops").dump(),
                            one.at("predicted").at("bytes").dump(), fmt::join(tensors, " ")));
  }
  const std::vector<Row> rows = expected("expected.tsv", "parametric");
  REQUIRE(rows.size() == 32);
  for (const Row& row : rows) {
    std::istringstream words(row.at("inputs") + " " + row.at("outputs"));
    const Names tensors(std::istream_iterator<std::string>(words), {});
    const std::string line = fmt::format("{} {} {} {} {}", row.at("op"), row.at("workload"),
                                         row.at("flops"), row.at("bytes"), fmt::join(tensors, " "));
    INFO(line);
    CHECK(ours.contains(line));
  }
  CHECK(report_of({"validate", folder, "--strict"}, 0).at("diagnostics").empty());
}

TEST_CASE(
    "the manifest's rows that give m, n and k, or one shape for all inputs, are whole calls") {
  const spec::SpecSet specs = spec::load({manifest()});
  for (const char* name : {"GemmFwdOp", "GemmFp8FwdOp", "BmmFwdOp", "WhereFwdOp", "LerpTensorFwdOp",
                           "MaskedFillScalarFwdOp"}) {
    const spec::OpSpec& op = *specs.find(name);
    for (std::size_t row = 0; row < op.workloads.size(); ++row) {
      const spec::Binding binding = spec::bind_workload(op, row, op.workloads[row].dtypes[0]);
      INFO(name << " " << row << ": " << binding.reason);
      CHECK(binding.outcome == spec::Outcome::accepted);
    }
  }
}

TEST_CASE("with our overlay, each workload of each op that names a ref_api is a whole call") {
  const spec::SpecSet plain = spec::load({manifest()});
  const spec::SpecSet specs = spec::load(
      {manifest(), source_dir() / "overlays/tileops/classic.yaml"}, {.bind_shape_symbols = true});
  Names named;
  for (const spec::OpSpec& op : plain.ops) {
    if (op.ref_api != "none") named.insert(op.name);
  }
  CHECK(named.size() == 116);
  for (const Diagnostic& found : spec::validate(specs)) {
    INFO(found.op << ": " << found.message);
    CHECK((found.severity != Severity::error || !named.contains(found.op)));
  }
  for (const std::string& name : named) {
    const spec::OpSpec& op = *specs.find(name);
    for (std::size_t row = 0; row < op.workloads.size(); ++row) {
      INFO(name << " " << row);
      CHECK(spec::bind_workload(op, row, op.workloads[row].dtypes[0]).outcome ==
            spec::Outcome::accepted);
    }
  }
}

TEST_CASE("the binary ops' history: no workloads, then wrong keys, then neither") {
  const Json first = report_of({"validate", history("binary_1_before_pr1392.yaml")}, 1);
  CHECK(ops_in(with_code(first, "too-few-workloads")).size() == 21);
  const Json second = report_of({"validate", history("binary_2_pr1392_first_push.yaml")}, 1);
  CHECK(ops_in(with_code(second, "unknown-workload-key")) == Names{"PowFwdOp", "LerpFwdOp"});
  const Json third = report_of({"validate", history("binary_3_after_pr1395.yaml")}, 0);
  CHECK(with_code(third, "too-few-workloads").empty());
  CHECK(with_code(third, "unknown-workload-key").empty());
}

TEST_CASE("the adaptive pool's history: an unbound name, and then a sound entry") {
  const char* op = "AdaptiveAvgPool2dFwdOp";
  const ProgramResult unbound =
      run_poolcheck({"validate", history("pool_3_unbound_names.yaml"), "--op", op});
  CHECK(unbound.status == 1);
  CHECK_THAT(unbound.out, ContainsSubstring("'H_in' is not bound in the roofline") &&
                              ContainsSubstring("[unbound-name]") &&
                              ContainsSubstring("out_H: \"H_in if") &&
                              ContainsSubstring(" ^~~~\n"));
  const Json merged =
      report_of({"validate", history("pool_4_merged_spec_only.yaml"), "--op", op}, 0);
  CHECK(merged.at("diagnostics").empty());
}

TEST_CASE("a manifest under an 'ops:' key is read") {
  const Json report = report_of({"roofline", history("old_2_ops_wrapper_scan.yaml")}, 0);
  CHECK(ops_in(report.at("cases")) == Names{"CumsumFwdOp", "CumprodFwdOp"});
}

}  // namespace poolcheck::test
