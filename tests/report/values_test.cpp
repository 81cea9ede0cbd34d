// What reports say of values, of what was not checked, and of sweeps.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <limits>

#include "base/json.hpp"
#include "report/failures.hpp"
#include "report/format.hpp"
#include "report/render.hpp"
#include "report/samples.hpp"
#include "report/summary.hpp"
#include "report/sweep_plot.hpp"

namespace poolcheck::test {
namespace {

using report::CaseResult;
using report::ErrorKind;
using report::Format;
using report::Report;

CaseResult wrong_case(const std::string& id, ErrorKind kind, const std::string& output = "y") {
  CaseResult result = generated_case("Norm", id);
  result.status = Status::fail;
  result.code = Code::wrong_values;
  result.reason = "some elements are wrong";
  result.error_kind = kind;
  result.precision_allowed = Precision::float32;
  result.outputs = {{.tensor = {.name = output, .dtype = Dtype::float16, .shape = {4, 8}},
                     .wrong_elements = 3,
                     .examples = {{{1, 7}, Literal{1.5}, Literal{1.75}, 0.001}},
                     .max_ulps = 256,
                     .relative_error = 0.04,
                     .where = "the last column"}};
  return result;
}

CaseResult with_accuracy(CaseResult result, Precision level, double ulps) {
  result.precision = level;
  result.outputs = {{.tensor = {.name = "y"}, .max_ulps = ulps, .relative_error = ulps / 1000}};
  return result;
}

CaseResult skipped_case(const std::string& id, Code code, const std::string& reason) {
  CaseResult result = generated_case("Norm", id);
  make_skipped(result, code);
  result.reason = reason;
  return result;
}

TEST_CASE("a failure tells its kind, its level, its largest error and where the errors lie") {
  CaseResult result = wrong_case("a", ErrorKind::precision);
  result.precision = Precision::native;
  CHECK(report::case_outcome(result) == "fail: wrong-values, precision");
  CHECK_THAT(
      report::explanation(result),
      has("held to float32; meets native") && has("largest error 256 ulps, relative error 0.04") &&
          has("at [1, 7]: expected 1.5, got 1.75, bound 0.001") && has("where: the last column"));
}

TEST_CASE("a failure by NaN alone does not show the finite elements' error as its own") {
  CaseResult result = wrong_case("a", ErrorKind::non_finite);
  result.outputs[0].max_ulps = 0;
  CHECK_THAT(report::explanation(result), !has("largest error"));
}

TEST_CASE("only integers are said to have to be exact") {
  CaseResult result = wrong_case("a", ErrorKind::non_finite);
  result.outputs[0].examples = {
      {{0, 0}, Literal{std::numeric_limits<double>::infinity()}, Literal{1.0}, 0}};
  CHECK_THAT(report::explanation(result), !has("exact"));
  result.outputs[0].tensor.dtype = Dtype::int64;
  CHECK_THAT(report::explanation(result), has("must be exact"));
}

TEST_CASE("unlike failures are never folded into one") {
  std::vector<CaseResult> cases;
  for (const char* id : {"a", "b", "c"}) cases.push_back(wrong_case(id, ErrorKind::precision));
  cases.push_back(wrong_case("nan", ErrorKind::non_finite));
  cases.push_back(wrong_case("garbage", ErrorKind::wrong));
  cases.push_back(wrong_case("other-output", ErrorKind::wrong, "mean"));
  for (const char* reason : {"size 3 is odd", "size 17 is odd", "not contiguous"}) {
    CaseResult& error = cases.emplace_back(generated_case("Norm", reason));
    error.status = Status::error;
    error.code = Code::kernel_error;
    error.reason = reason;
  }
  const Report run = run_of(cases);
  std::vector<std::string> firsts;
  for (const auto& kind : report::failure_kinds(run)) firsts.push_back(kind.explained.at(0)->id);
  CHECK(firsts == std::vector<std::string>{"a", "nan", "garbage", "other-output", "size 3 is odd",
                                           "not contiguous"});
}

TEST_CASE("passes show their level and error: declared cases each, generated ones together") {
  const Report run =
      run_of({with_accuracy(timed_case("Norm", 0, "rows", 10), Precision::mixed, 1.5),
              with_accuracy(generated_case("Norm", "a"), Precision::float32, 0.5),
              with_accuracy(generated_case("Norm", "b"), Precision::native, 2.25)});
  CHECK_THAT(report::render(run, Format::text), has("mixed      2e-03  pass"));
  CHECK_THAT(report::render(run, GENERATE(Format::text, Format::markdown, Format::html)),
             has("2 generated cases passed (precision float32 in 1, native in 1; relative error "
                 "up to 0.0022)"));
}

TEST_CASE("every skip is counted with its code, and every waiver gives its reason") {
  const Report run = run_of(
      {generated_case("Norm", "a"), skipped_case("b", Code::waived, "finite inputs only"),
       skipped_case("c", Code::waived, "no empty rows"), skipped_case("d", Code::too_large, "1 TB"),
       skipped_case("e", Code::vacuous, "all NaN")});
  CHECK(report::summary(run) ==
        "passed: 1 case passed, 4 skipped (1 too-large, 1 vacuous, 2 waived)");
  const Format format = GENERATE(Format::text, Format::markdown, Format::html, Format::github,
                                 Format::junit, Format::csv, Format::json);
  CHECK_THAT(report::render(run, format), has("finite inputs only") && has("no empty rows"));
}

TEST_CASE("a reference that fell to the CPU is remarked on, with the reason") {
  Report run = run_of({generated_case("Norm", "a"), generated_case("Norm", "b")});
  run.cases[1].reference_on_cpu = "no CUDA kernel";
  CHECK_THAT(report::remarks(Json(run).get<Report>()).front(),
             has("on the CPU for 1 of the cases, such as b: no CUDA kernel"));
}

TEST_CASE("an interrupted run says so, and how much it did not reach") {
  Report run = run_of({generated_case("Norm", "a")});
  run.interrupted = true;
  run.cases_not_reached = 14;
  CHECK(report::summary(Json(run).get<Report>()) == "INTERRUPTED: 1 case passed, 14 not reached");
}

TEST_CASE("a rerun line pastes whatever bytes its words hold") {
  const std::string word = GENERATE("a\ttab", "two\nlines", "caf\xe9", "it's\t\\ $HOME", "\0337");
  CaseResult result = wrong_case("a", ErrorKind::wrong);
  result.rerun = "printf %s " + report::shell_word(word);
  const std::string text = report::render(run_of({result}), Format::text);
  const std::size_t start = text.find("printf");
  CHECK(run_program({"bash", "-c", text.substr(start, text.find("\n\n", start) - start)}).out ==
        word);
}

TEST_CASE("phase times are added up for each op and for the run") {
  Report run = run_of({timed_case("Norm", 0, "rows", 10), generated_case("Norm", "a"),
                       generated_case("Norm", "b")});
  CHECK_THAT(report::render(run, Format::text), !has("phase"));
  for (CaseResult& result : run.cases) result.phase_seconds = {{"draw", 0.25}, {"judge", 1}};
  CHECK_THAT(report::render(run, Format::text),
             has("other cases    2.000  0.500") && has("all workers    3.000  0.750"));
}

TEST_CASE("a sweep's plot has a line for each kernel, and marks a failure") {
  std::vector<CaseResult> cases;
  for (const std::int64_t size : {64, 128, 4096}) {
    for (const int kernel : {0, 1}) {
      CaseResult& result = cases.emplace_back(
          timed_case("Max", 0, "N=" + std::to_string(size), static_cast<double>(size + kernel)));
      result.sweep = {"N", Literal{size}};
      result.kernel = kernel == 0 ? "old.cu" : "<new>.cu";
      result.kernel_index = kernel;
    }
  }
  make_wrong(cases.back());
  const Report run = Json(run_of(cases)).get<Report>();
  const std::string svg = report::sweep_plot(run);
  CHECK_THAT(svg, has("1: old.cu, N=4096: 4096 µs") && has("2: &lt;new&gt;.cu, N=128: 129 µs") &&
                      has("torch, N=64: 128 µs") && has("N=4096: fail: wrong-values") &&
                      has("GB/s") && !has("nan"));
  CHECK_THAT(report::render(run, Format::html), has(svg));
  CHECK_THAT(report::render(run, Format::svg), has("1: old.cu, N=4096"));
  CHECK(report::sweep_plot(run_of({timed_case("Max", 0, "rows", 1)})).empty());
}

}  // namespace
}  // namespace poolcheck::test
