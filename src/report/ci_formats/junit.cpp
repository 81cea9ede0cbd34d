#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/format.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

struct TestCase {
  std::string name;
  std::string element;  ///< `failure`, `error`, `skipped`, `system-out`, or empty for a plain pass.
  std::string type;
  std::string message;
  std::string body;
  std::optional<cost::Timing> time;
};

TestCase test_case(const CaseResult& result) {
  // Tools track a test by its name, so it must be unique; a label need not be.
  TestCase test{result.workload ? join({result.label, "(" + result.id + ")"}, " ") : result.id};
  if (result.kernel_index) test.name += " [" + kernel_name(result) + "]";
  test.time = result.cost.time;
  if (passed(result)) return test;
  test.element = !failed(result) ? "skipped" : result.status == Status::error ? "error" : "failure";
  test.type = std::string(to_string(result.code));
  test.message = result.reason;
  if (failed(result)) test.body = case_title(result) + "\n" + explanation(result);
  return test;
}

std::string test_case_xml(const std::string& suite, const TestCase& test) {
  std::string xml = fmt::format(R"(    <testcase classname="{}" name="{}")",
                                markup(printable(suite)), markup(printable(test.name)));
  if (test.time) xml += fmt::format(R"( time="{:.9f}")", test.time->median_us / 1e6);
  if (test.element.empty()) return xml + "/>\n";
  std::string attributes;
  if (test.element != "system-out") {
    attributes = fmt::format(R"( message="{}")", markup(join(lines(test.message), " ")));
  }
  if (test.element == "failure" || test.element == "error") {
    attributes += fmt::format(R"( type="{}")", markup(test.type));
  }
  return fmt::format("{0}>\n      <{1}{2}>{3}</{1}>\n    </testcase>\n", xml, test.element,
                     attributes, markup(test.body));
}

std::ptrdiff_t count_of(const std::vector<TestCase>& tests, const char* element) {
  return std::ranges::count(tests, element, &TestCase::element);
}

std::string counts_xml(const std::vector<TestCase>& tests) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests.size(),
                     count_of(tests, "failure"), count_of(tests, "error"));
}

std::map<std::string, std::vector<TestCase>> test_suites(const Report& report) {
  std::map<std::string, std::vector<TestCase>> suites;
  bool any_fails = std::ranges::any_of(report.cases, failed);
  for (const CaseResult& result : report.cases) suites[result.op].push_back(test_case(result));
  for (const Diagnostic& diagnostic : report.diagnostics) {
    any_fails |= fails(diagnostic, report);
    suites[diagnostic.op.empty() ? "poolcheck" : diagnostic.op].push_back(
        {join({diagnostic.code, place_of(diagnostic.location)}, " at "),
         fails(diagnostic, report) ? "failure" : "system-out", diagnostic.code,
         message_of(diagnostic), render_diagnostic(diagnostic)});
  }
  for (const OpVerdict& op : report.ops) {
    if (!suites.contains(op.op)) suites[op.op].push_back({op.status});
  }
  // A viewer must not show green for an interrupted run, nor "no tests" for a clean spec.
  if (!any_fails && exit_status(report) != ExitStatus::passed) {
    suites["poolcheck"].push_back(
        {report.command, "failure", "incomplete", summary(report), join(remarks(report), "\n")});
  }
  if (suites.empty()) suites["poolcheck"].push_back({report.command});
  return suites;
}

}  // namespace

std::string render_junit(const Report& report) {
  std::vector<TestCase> all;
  std::string body;
  for (const auto& [suite, tests] : test_suites(report)) {
    // Jenkins' schema allows `skipped` here, but not on the root.
    body += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", markup(printable(suite)),
                        counts_xml(tests), count_of(tests, "skipped"));
    for (const TestCase& test : tests) body += test_case_xml(suite, test);
    body += "  </testsuite>\n";
    all.insert(all.end(), tests.begin(), tests.end());
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"poolcheck {}\" {}>\n{}</testsuites>\n",
      markup(report.command), counts_xml(all), body);
}

}  // namespace poolcheck::report
