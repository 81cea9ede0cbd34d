#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/format.hpp"
#include "report/page/error_map.hpp"
#include "report/page/html.hpp"
#include "report/page/plot.hpp"
#include "report/phase_table.hpp"
#include "report/printers.hpp"
#include "report/summary.hpp"
#include "report/sweep_plot.hpp"
#include "report/table.hpp"
#include "report/table/cost_summary.hpp"
#include "report/table/launch_table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

std::string_view asset(const std::string& name) {
  static const std::map<std::string, std::string_view> assets{
#include "assets.inc"
  };
  return assets.at("report/page/" + name);
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", title, body);
}

std::string tile(std::string_view figure, std::string_view caption, std::string_view style = "") {
  return fmt::format("<li>{}{}</li>\n", element("b", figure, style), element("span", caption));
}

std::string tiles(const Report& report) {
  if (!runs_kernels(report)) return "";
  const auto bad = std::ranges::count_if(report.cases, failed);
  std::string out = tile(std::to_string(std::ranges::count_if(report.cases, passed)), "passed") +
                    tile(std::to_string(bad), "failed", bad > 0 ? "bad" : "");
  for (const auto& [figure, meaning] : cost_headlines(report)) out += tile(figure, meaning);
  return "<ul class=\"tiles\">\n" + out + "</ul>\n";
}

std::string header(const Report& report) {
  std::string notes;
  for (const std::string& remark : remarks(report)) notes += element("li", remark) + '\n';
  return fmt::format(
      "<header>\n<h1>poolcheck {}</h1>\n{}\n{}\n</header>\n{}{}", element("span", report.command),
      element("p", summary(report),
              exit_status(report) == ExitStatus::passed ? "summary good" : "summary bad"),
      element("p", device_line(report), "device"), tiles(report),
      notes.empty() ? "" : "<ul class=\"remarks\">\n" + notes + "</ul>\n");
}

std::string failure_html(const CaseResult& result, bool open) {
  std::string out = fmt::format("<details class=\"failure\"{}><summary>{} {}</summary><dl>\n",
                                open ? " open" : "", element("b", printable(case_title(result))),
                                element("span", case_outcome(result), "bad"));
  for (const auto& [label, text] : explain(result)) {
    out += element("dt", label) + element("dd", text, label == kRerunLabel ? "command" : "") + '\n';
  }
  out += "</dl>\n";
  for (const OutputResult& output : result.outputs) out += error_map_html(output);
  return out + "</details>\n";
}

std::string failures(const Report& report) {
  std::string out;
  for (const FailureKind& kind : failure_kinds(report)) {
    for (const CaseResult* result : kind.explained) out += failure_html(*result, out.empty());
    if (kind.rest.empty()) continue;
    out += "<details class=\"rest\">" + element("summary", kind.others) + '\n';
    for (const CaseResult* result : kind.rest) out += failure_html(*result, false);
    out += "</details>\n";
  }
  return out;
}

std::string findings(const Report& report) {
  std::string out;
  for (const Diagnostic& diagnostic : readable_findings(report)) {
    out += element("pre", render_diagnostic(diagnostic), name(diagnostic.severity)) + '\n';
  }
  return out;
}

std::string roofline(const Report& report) {
  const Plot plot = roofline_plot(report);
  if (plot.svg.empty()) {
    return report.cases.empty() ? "" : element("p", "No case has a time to plot.", "faint");
  }
  std::string caption =
      "A ring places a case by the FLOPs and bytes of its formula, a dot by those that the "
      "counters saw; both use the same time. A case can pass the memory ceiling if its "
      "output is still in L2 when it ends. Point at a mark to see its case.";
  const std::size_t timed = std::ranges::count_if(
      report.cases, [](const CaseResult& c) { return c.cost.time || c.predicted_us; });
  if (timed > plot.cases) {
    caption += fmt::format(" Log axes cannot show {} with no FLOPs or no bytes.",
                           counted(timed - plot.cases, "case"));
  }
  return fmt::format("<figure class=\"roofline\">\n{}{}{}</figure>\n", plot.svg,
                     compute_bound_plot(report).svg, element("figcaption", caption));
}

std::string sweep(const Report& report) {
  const std::string plot = sweep_plot(report);
  return plot.empty() ? "" : "<figure>\n" + plot + "</figure>\n";
}

std::string against_formulas(const Report& report) {
  const std::string plots = bytes_plot(report).svg + flops_plot(report).svg;
  if (plots.empty()) return "";
  return fmt::format(
      "<figure>\n<div class=\"pair\">\n{}</div>\n{}</figure>\n", plots,
      element("figcaption",
              "On the dashed line a kernel does what its spec predicts. A formula counts an "
              "algorithm and the counters count instructions, so a right kernel's FLOPs can "
              "differ. An outlined dot is outside what the spec allows. Counts of zero are in the "
              "table only."));
}

std::string generated(const Table& table) {
  std::string out;
  for (const Table::Group& group : table.groups) {
    if (group.footer.text.empty()) continue;
    out += fmt::format("<li>{}{}</li>\n", element("b", printable(group.name)),
                       element("span", group.footer.text, style_of(group.footer.tone)));
  }
  return out.empty() ? "" : "<ul class=\"generated\">\n" + out + "</ul>\n";
}

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>poolcheck {}</title>
<style>
{}{}</style>
</head>
<body>
<main>
{}</main>
<script>
{}</script>
</body>
</html>
)";

}  // namespace

std::string render_html(const Report& report) {
  const Table table = table_of(report, Medium::page);
  const std::string body =
      header(report) + section("Failures", failures(report)) +
      section("Findings", findings(report)) + section("Sweep", sweep(report)) +
      section("Roofline", roofline(report)) +
      section("Predicted against measured", against_formulas(report)) +
      section(report.command == "gate" ? "Ops" : "Cases", main_table_html(report, table)) +
      section("Launches", folded_groups_html(launch_table(report, Medium::page))) +
      section("Generated cases", generated(table)) +
      section("Time by phase", table_html(phase_table(report)));
  return fmt::format(kPage, markup(report.command + " " + summary(report)), asset("page.css"),
                     asset("plot.css"), body, asset("page.js"));
}

std::string render_svg(const Report& report) {
  std::string svg = sweep_plot(report);
  if (svg.empty()) svg = roofline_plot(report).svg;
  if (svg.empty()) {
    throw UsageError(
        "the SVG is a roofline, and no case here has both a time and FLOPs: it takes a run on a "
        "GPU");
  }
  return svg.insert(svg.find('\n') + 1, fmt::format("<style>\n{}</style>\n", asset("plot.css")));
}

}  // namespace poolcheck::report
