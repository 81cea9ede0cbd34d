// Costs as a reader sees them: the table, the summary, the page, `compare` and `roofline`.

#include <fmt/format.h>

#include <catch2/catch_approx.hpp>

#include "cli/helpers.hpp"
#include "cost/profiles.hpp"
#include "report/compare.hpp"
#include "report/render.hpp"
#include "report/table/cost_summary.hpp"
#include "report/table/launch_table.hpp"

namespace poolcheck::test {
namespace {

using Catch::Approx;
using Kind = cost::ArithmeticKind;
using report::CaseResult;
using report::Report;

const cost::Ceilings kCeilings{.bytes_per_second = 3e12,
                               .flops_per_second = 6e13,
                               .tf32_flops_per_second = 5e14,
                               .tensor16_flops_per_second = 1e15};

/// A case that takes 100 µs, beside a floor of 90.
CaseResult measured(const std::string& label, Prediction work, std::optional<Kind> kind) {
  CaseResult result{.op = "Op", .id = label, .workload = 0, .label = label, .status = Status::pass};
  result.predicted = work;
  result.cost = {.time = cost::Timing{100, 0.1, 21, 1}, .floor = cost::Timing{90, 0.1, 21, 1}};
  result.assessment = cost::assess({.predicted = work, .arithmetic = kind}, result.cost, kCeilings);
  return result;
}

Report mixed_run() {
  return {.command = "run",
          .device = report::Device{"cuda", "Test GPU", {}, kCeilings},
          .cases = {measured("gemm", {80'000'000'000, 50'000'000}, Kind::tensor16),
                    measured("attention", {20'000'000'000, 20'000'000}, Kind::tensor16),
                    measured("tf32-gemm", {35'000'000'000, 50'000'000}, Kind::tf32),
                    measured("unknown", {35'000'000'000, 50'000'000}, std::nullopt),
                    measured("norm", {100'000'000, 250'000'000}, Kind::float32)}};
}

Words cells_under(const report::Table& table, std::string_view title) {
  const auto column = std::ranges::find(table.columns, title, &report::Table::Column::title);
  REQUIRE(column != table.columns.end());
  Words cells;
  for (const auto& row : table.groups.at(0).rows) {
    cells.push_back(row.cells.at(column - table.columns.begin()).text);
  }
  return cells;
}

TEST_CASE("the table holds each case against its own limit, or none") {
  const Report run = mixed_run();
  for (const auto medium : {report::Medium::terminal, report::Medium::page}) {
    const report::Table table = report::table_of(run, medium);
    CHECK(cells_under(table, "TFLOP/s") == Words{"800", "200", "350", "350", "1.00"});
    CHECK(cells_under(table, "GB/s") == Words{"500", "200", "500", "500", "2500"});
    CHECK(cells_under(table, "bound") == Words{"tensor16", "tensor16", "tf32", "", "memory"});
    CHECK(cells_under(table, "% of") == Words{"80%", "20%", "70%", "", "90%"});
  }
}

TEST_CASE("the summary averages neither unlike limits nor unlike kernels") {
  const auto headlines = [](const Report& run) {
    Words lines;
    for (const auto& [figure, meaning] : report::cost_headlines(run)) {
      lines.push_back(fmt::format("{} {}", figure, meaning));
    }
    return lines;
  };
  Report run = mixed_run();
  CHECK(headlines(run) ==
        Words{"90% of the streaming floor's speed (1 memory-bound case)",
              "40% of the tensor16 ceiling (geometric mean of 2 compute-bound cases)",
              "70% of the tf32 ceiling (1 compute-bound case)"});
  run.cases.resize(2);
  run.cases[0].kernel_index = 0;
  run.cases[1].kernel_index = 1;
  const Words apart = headlines(run);
  REQUIRE(apart.size() == 2);
  CHECK_THAT(apart[1], ContainsSubstring("20% of the tensor16 ceiling (kernel 2"));
}

TEST_CASE("the plot draws the ceilings in use, and names its points") {
  const std::string svg = report::render(mixed_run(), report::Format::svg);
  for (const char* text : {"tensor16, 1 PFLOP/s", "tf32, 500 TFLOP/s", "memory, 3 TB/s", "gemm",
                           "attention", "norm"}) {
    CHECK_THAT(svg, ContainsSubstring(fmt::format(">{}</text>", text)));
  }
}

TEST_CASE("each launch has a row, whose name stays text on the page") {
  Report run = mixed_run();
  const cost::LaunchResources used{128, 256, 40, 1024, 0.75, 1};
  cost::Cost& cost = run.cases[4].cost;
  cost.time->timeline = {{"_Z3sumIfEvPT_", 60, 0, used}, {"memset", 1, 5}, {"scale", 39, 7, used}};
  cost.counters.launches = {{"_Z3sumIfEvPT_", 2000}, {"memset", 0}, {"scale", 1000}};
  const report::Table table = report::launch_table(run);
  CHECK(cells_under(table, "launch") == Words{"sum<float>", "memset", "scale"});
  CHECK(cells_under(table, "gap") == Words{"", "5.00", "7.00"});
  CHECK(cells_under(table, "FLOPs") == Words{"2.00k", "0", "1.00k"});
  CHECK(cells_under(table, "regs") == Words{"40", "", "40"});
  CHECK_THAT(report::render(run, report::Format::html), ContainsSubstring(">sum&lt;float&gt;<"));
}

TEST_CASE("the page shows where a failed output is wrong") {
  Report run = mixed_run();
  run.cases[0].status = Status::fail;
  run.cases[0].outputs = {{.tensor = {"output", Dtype::float32, {4, 6}},
                           .wrong_elements = 2,
                           .map = report::ErrorMap{2, 3, {0, 0, 0, 0, 0, 50}}}};
  const std::string page = report::render(run, report::Format::html);
  CHECK_THAT(page, ContainsSubstring(R"(<rect x="2" y="1" width="1")") &&
                       !ContainsSubstring(R"(<rect x="0")"));
}

TEST_CASE("compare finds a loss of precision, and pairs like with like") {
  const auto codes = [](const Report& before, const Report& after) {
    Words found;
    for (const Diagnostic& each : report::compare(before, after).diagnostics) {
      found.push_back(each.code);
    }
    return found;
  };
  Report before = mixed_run();
  Report after = before;
  before.cases[0].precision = Precision::float32;
  after.cases[0].precision = Precision::tf32;
  CHECK(codes(before, after) == Words{"less-precise"});
  CHECK(codes(after, before).empty());

  after = before;
  after.cases[1].backward = true;
  after.cases[1].cost.time->median_us = 300;
  CHECK(codes(before, after) == Words{"lost-case"});
}

TEST_CASE("roofline predicts from a shipped profile, by the ceiling that the op would use") {
  const auto h100 = Json::parse(cost::shipped_profiles().at("h100"))["device"]["ceilings"];
  const auto predict = [](const std::string& spec, const char* op) {
    return run_json({"roofline", spec, "--op", op, "--profile", "h100"}, 0).at("cases");
  };
  const std::string library = source_dir() / "tests/gpu/library.yaml";
  const Json gemms = predict(library, "Gemm");
  const double flops = 2e6 * 4096 * 4096 * 4096;
  CHECK(gemms[0]["predicted_us"].get<double>() ==
        Approx(flops / h100["tensor16_flops_per_second"].get<double>()));
  CHECK(gemms[1]["analysis"]["arithmetic"] == "tf32");
  CHECK(gemms[4]["analysis"]["bound"] == "memory");
  CHECK(predict(library, "GemmFp8")[0]["analysis"]["arithmetic"] == "fp8");

  const ProgramResult unknown = run_poolcheck({"roofline", library, "--profile", "h1000"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, ContainsSubstring("shipped profiles: h100"));
}

}  // namespace
}  // namespace poolcheck::test
