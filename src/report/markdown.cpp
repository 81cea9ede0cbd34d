#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/format.hpp"
#include "report/phase_table.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/table/cost_summary.hpp"
#include "report/table/launch_table.hpp"

namespace poolcheck::report {
namespace {

/// One line that no renderer takes for emphasis, a link, a tag, maths or the end of a cell.
std::string inline_text(std::string_view text) {
  std::string result;
  for (const char byte : markup(printable(text))) {
    if (std::string_view("\\`*_[]|~#$").find(byte) != std::string::npos) result += '\\';
    result += byte;
    // GitHub would notify whoever has the name that follows.
    if (byte == '@') result += "&#8203;";
  }
  return result;
}

/// Unlike a fence, nothing in the text can end it.
std::string block(std::string_view text) {
  return fmt::format("<pre>\n{}\n</pre>\n\n", markup(text));
}

std::string table_row(const std::vector<std::string>& cells) {
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string table_markdown(const Table& table) {
  if (table.columns.empty()) return "";
  const bool grouped = !table.groups.front().name.empty();
  std::vector<Table::Column> columns = table.columns;
  if (grouped) columns.insert(columns.begin(), {"op"});
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const Table::Column& column : columns) {
    titles.push_back(join({column.title, column.unit}, " "));
    rules.emplace_back(column.numeric ? "--:" : "---");
  }
  std::string out = table_row(titles) + table_row(rules);
  for (const Table::Group& group : table.groups) {
    for (const Table::Row& row : group.rows) {
      std::vector<std::string> cells;
      if (grouped) cells.push_back(inline_text(group.name));
      for (const Table::Cell& cell : row.cells) {
        const std::string text = inline_text(cell.text);
        cells.push_back(cell.tone == Tone::bad ? "**" + text + "**" : text);
      }
      out += table_row(cells);
    }
  }
  return out + '\n';
}

std::string failures_markdown(const Report& report) {
  std::string out;
  for (const FailureKind& kind : failure_kinds(report)) {
    for (const CaseResult* result : kind.explained) {
      out += fmt::format("#### {} ({})\n\n{}", inline_text(case_title(*result)),
                         inline_text(case_outcome(*result)), block(explanation(*result)));
    }
    if (!kind.others.empty()) out += inline_text(kind.others) + "\n\n";
  }
  return out;
}

/// A long table is folded, so that it does not fill a pull request.
std::string cases_markdown(const Table& table) {
  constexpr std::size_t kMostUnfolded = 25;
  std::size_t rows = 0;
  std::string footers;
  for (const Table::Group& group : table.groups) {
    rows += group.rows.size();
    for (const std::string& line : lines(group.footer.text)) {
      footers += fmt::format("- **{}**: {}\n", inline_text(group.name), inline_text(line));
    }
  }
  const std::string body = table_markdown(table) + (footers.empty() ? "" : footers + '\n');
  return rows <= kMostUnfolded
             ? body
             : fmt::format("<details><summary>{} rows</summary>\n\n{}</details>\n\n", rows, body);
}

}  // namespace

std::string render_markdown(const Report& report) {
  std::string out =
      fmt::format("## poolcheck {} {}\n\n", inline_text(report.command), summary(report));
  if (report.device) out += "On " + inline_text(device_line(report)) + "\n\n";
  std::string list;
  for (const auto& [figure, meaning] : cost_headlines(report)) {
    list += fmt::format("- **{}** {}\n", figure, meaning);
  }
  for (const std::string& remark : remarks(report)) list += "- " + inline_text(remark) + '\n';
  if (!list.empty()) out += list + '\n';
  out += cases_markdown(table_of(report, Medium::page));
  out += cases_markdown(launch_table(report));
  out += cases_markdown(phase_table(report));

  std::string findings;
  for (const Diagnostic& diagnostic : readable_findings(report)) {
    findings += render_diagnostic(diagnostic);
  }
  if (!findings.empty()) out += "### Findings\n\n" + block(findings);
  if (const std::string failures = failures_markdown(report); !failures.empty()) {
    out += "### Failures\n\n" + failures;
  }
  out.pop_back();
  return out;
}

}  // namespace poolcheck::report
