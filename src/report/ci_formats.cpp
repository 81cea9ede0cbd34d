// The formats that other programs read: GitHub's annotations, JUnit and CSV.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/format.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

/// A workflow command's message escapes `%` and line breaks; a property, `:` and `,` too.
std::string percent_escape(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : fmt::to_string(fmt::join(lines(text), "\n"))) {
    const bool escaped = special.find(byte) != std::string::npos;
    result += escaped ? fmt::format("%{:02X}", static_cast<int>(byte)) : std::string(1, byte);
  }
  return result;
}

std::string annotation(Severity severity, const Location& at, const std::string& title,
                       const std::string& message) {
  constexpr std::string_view kInProperty = "%\n:,";
  std::vector<std::string> properties;
  if (!at.file.empty()) properties.push_back("file=" + percent_escape(at.file, kInProperty));
  if (at.line > 0) properties.push_back(fmt::format("line={}", at.line));
  if (at.line > 0 && at.column > 0) {
    properties.push_back(
        fmt::format("col={},endColumn={}", at.column, at.column + std::max(at.length, 1) - 1));
  }
  properties.push_back("title=" + percent_escape(title, kInProperty));
  return fmt::format("::{} {}::{}\n", severity == Severity::note ? "notice" : name(severity),
                     join(properties, ","), percent_escape(message, "%\n"));
}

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

std::string counts_xml(const std::vector<TestCase>& tests) {
  const auto count = [&](const char* element) {
    return std::ranges::count(tests, element, &TestCase::element);
  };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests.size(),
                     count("failure"), count("error"), count("skipped"));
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

/// A spreadsheet takes a cell that starts with = + - or @ for a formula, unless ' leads it.
std::string text_cell(std::string_view text) {
  const std::string plain = printable(text);
  if (plain.empty()) return "";
  const std::size_t first = plain.find_first_not_of(' ');
  const bool formula = first != std::string::npos && plain.find_first_of("=+-@") == first;
  std::string cell = formula ? "\"'" : "\"";
  for (const char byte : plain) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

template <class T>
std::string number_cell(const std::optional<T>& value) {
  return value ? fmt::to_string(*value) : "";
}

template <class Owner, class T>
std::string number_cell(const std::optional<Owner>& owner, T Owner::* member) {
  return owner ? fmt::to_string((*owner).*member) : "";
}

std::string csv_row(const std::vector<std::string>& cells) {
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string cases_csv(const Report& report) {
  std::string out =
      "op,id,workload,label,dtype,status,code,reason,predicted_flops,predicted_bytes,predicted_us,"
      "time_us,spread_us,baseline_us,floor_us,floor_efficiency,roofline_efficiency,flops,bytes,"
      "read_bytes,written_bytes,bytes_verdict,why,device\n";
  for (const CaseResult& result : report.cases) {
    const cost::Cost& cost = result.cost;
    const cost::Assessment& assessment = result.assessment;
    out += csv_row({text_cell(result.op),
                    text_cell(result.id),
                    number_cell(result.workload),
                    text_cell(result.label),
                    text_cell(info(result.dtype).name),
                    text_cell(name(result.status)),
                    text_cell(std::string(to_string(result.code))),
                    text_cell(result.reason),
                    number_cell(result.predicted, &Prediction::flops),
                    number_cell(result.predicted, &Prediction::bytes),
                    number_cell(result.predicted_us),
                    number_cell(cost.time, &cost::Timing::median_us),
                    number_cell(cost.time, &cost::Timing::spread_us),
                    number_cell(cost.baseline, &cost::Timing::median_us),
                    number_cell(cost.floor, &cost::Timing::median_us),
                    number_cell(assessment.floor_efficiency),
                    number_cell(assessment.roofline_efficiency),
                    number_cell(measured_flops(result)),
                    number_cell(measured_bytes(result)),
                    number_cell(cost.counters.traffic, &cost::Traffic::read),
                    number_cell(cost.counters.traffic, &cost::Traffic::written),
                    text_cell(assessment.bytes ? cost::name(*assessment.bytes) : ""),
                    text_cell(assessment.why),
                    text_cell(report.device ? report.device->name : "")});
  }
  return out;
}

std::string diagnostics_csv(const Report& report) {
  std::string out = "severity,code,file,line,column,op,message,fix\n";
  for (const Diagnostic& diagnostic : report.diagnostics) {
    const Location& at = diagnostic.location;
    out += csv_row({text_cell(name(diagnostic.severity)), text_cell(diagnostic.code),
                    text_cell(at.file), at.line > 0 ? std::to_string(at.line) : "",
                    at.column > 0 ? std::to_string(at.column) : "", text_cell(diagnostic.op),
                    text_cell(diagnostic.message), text_cell(diagnostic.fix)});
  }
  return out;
}

}  // namespace

std::string render_github(const Report& report) {
  std::string out;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    out += annotation(fails(diagnostic, report) ? Severity::error : diagnostic.severity,
                      diagnostic.location, diagnostic.code,
                      join({message_of(diagnostic), diagnostic.fix}, "\nfix: "));
  }
  for (const FailureKind& kind : failure_kinds(report)) {
    for (const CaseResult* result : kind.explained) {
      out += annotation(Severity::error, {}, case_title(*result),
                        join({case_outcome(*result), explanation(*result)}, "\n"));
    }
    if (!kind.others.empty()) out += annotation(Severity::error, {}, "poolcheck", kind.others);
  }
  for (const std::string& remark : remarks(report)) {
    out += annotation(Severity::note, {}, "poolcheck", remark);
  }
  return out + summary(report) + '\n';
}

std::string render_junit(const Report& report) {
  std::vector<TestCase> all;
  std::string body;
  for (const auto& [suite, tests] : test_suites(report)) {
    body +=
        fmt::format("  <testsuite name=\"{}\" {}>\n", markup(printable(suite)), counts_xml(tests));
    for (const TestCase& test : tests) body += test_case_xml(suite, test);
    body += "  </testsuite>\n";
    all.insert(all.end(), tests.begin(), tests.end());
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"poolcheck {}\" {}>\n{}</testsuites>\n",
      markup(report.command), counts_xml(all), body);
}

std::string render_csv(const Report& report) {
  const bool has_cases = runs_kernels(report) || report.command == "roofline";
  return has_cases ? cases_csv(report) : diagnostics_csv(report);
}

}  // namespace poolcheck::report
