#include "report/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/format.hpp"
#include "report/run_columns.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

std::string unless_zero(std::size_t count, std::string text) {
  return count > 0 ? std::move(text) : "";
}

/// One remark for each code. Waivers are the spec's own choice, so each reason gets its own.
void remark_on_skips(const Report& report, std::vector<std::string>& remarks) {
  struct Skips {
    std::size_t count = 0;
    std::vector<std::string> ops;
    std::string reason;
    bool reasons_differ = false;
  };
  std::map<std::pair<std::string_view, std::string>, Skips> groups;
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::skipped) continue;
    Skips& skips =
        groups[{to_string(result.code), result.code == Code::waived ? result.reason : ""}];
    if (skips.count++ == 0) skips.reason = result.reason;
    skips.reasons_differ |= skips.reason != result.reason;
    if (std::ranges::count(skips.ops, result.op) == 0) skips.ops.push_back(result.op);
  }
  for (const auto& [key, skips] : groups) {
    const std::string what =
        join({fmt::format("Skipped {} of {}", counted(skips.count, "case"), some_of(skips.ops)),
              key.first.empty() ? "" : fmt::format("({})", key.first)},
             " ");
    remarks.push_back(join({what, skips.reason}, skips.reasons_differ ? ", such as: " : ": "));
  }
}

/// "3 skipped (1 too-large, 2 waived)".
std::string count_skips(const Report& report) {
  std::size_t total = 0;
  std::map<std::string_view, std::size_t> by_code;
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::skipped) continue;
    ++total;
    if (result.code != Code::none) ++by_code[to_string(result.code)];
  }
  std::vector<std::string> parts;
  parts.reserve(by_code.size());
  for (const auto& [code, count] : by_code) parts.push_back(fmt::format("{} {}", count, code));
  return join({unless_zero(total, fmt::format("{} skipped", total)),
               unless_zero(parts.size(), "(" + join(parts, ", ") + ")")},
              " ");
}

void remark_on_missing_readings(const Report& report, std::vector<std::string>& remarks) {
  using Lack = std::pair<std::string, std::string>;  // The reason, and what it kept from us.
  std::map<Lack, std::size_t> lacks;
  std::size_t measurable = 0;
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::pass || (!result.workload && !result.cost.time)) continue;
    ++measurable;
    const cost::Cost& cost = result.cost;
    std::map<std::string, std::vector<std::string>> by_reason;
    if (!cost.time) by_reason[cost.why_no_time].emplace_back("time");
    if (cost.time && !cost.baseline)
      by_reason[cost.why_no_baseline].emplace_back("LibTorch's time");
    if (!measured_flops(result)) by_reason[cost.counters.why_no_arithmetic].emplace_back("FLOPs");
    if (!measured_bytes(result)) by_reason[cost.counters.why_no_traffic].emplace_back("bytes");
    for (const auto& [reason, readings] : by_reason) ++lacks[{reason, join(readings, ", ")}];
  }
  for (const auto& [lack, count] : lacks) {
    const std::string scope = count == measurable ? "" : " in " + counted(count, "case");
    remarks.push_back(
        join({fmt::format("Not measured{}: {}", scope, lack.second), lack.first}, ". Reason: "));
  }
}

std::string count_diagnostics(const Report& report) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count(report.diagnostics, severity, &Diagnostic::severity);
    parts.push_back(unless_zero(count, counted(count, name(severity))));
  }
  return join(parts, ", ");
}

std::string count_subjects(const Report& report) {
  if (report.command == "validate") return counted(report.ops_checked, "op") + " checked";
  if (report.command == "gate") {
    const auto implemented = std::ranges::count(report.ops, "implemented", &OpVerdict::status);
    return fmt::format("{} implemented, {} spec-only", counted(implemented, "op"),
                       std::ssize(report.ops) - implemented);
  }
  if (report.command == "compare") {
    const auto count = [&](const char* verdict) {
      return std::ranges::count(report.changes, verdict, &TimeChange::verdict);
    };
    const std::string cases = counted(report.cases_compared, "case") + " in both runs; ";
    if (report.changes.empty()) return cases + "no times compared";
    return fmt::format("{}{} compared, {} slower, {} faster", cases,
                       counted(report.changes.size(), "time"), count("slower"), count("faster"));
  }
  const auto good = std::ranges::count_if(report.cases, passed);
  const auto bad = std::ranges::count_if(report.cases, failed);
  return join({counted(good, "case") + (runs_kernels(report) ? " passed" : " predicted"),
               unless_zero(bad, fmt::format("{} failed", bad)), count_skips(report),
               unless_zero(report.cases_not_reached,
                           fmt::format("{} not reached", report.cases_not_reached))},
              ", ");
}

void remark_on_references(const Report& report, std::vector<std::string>& remarks) {
  const auto on_cpu = [](const CaseResult& result) { return !result.reference_on_cpu.empty(); };
  const auto first = std::ranges::find_if(report.cases, on_cpu);
  if (first == report.cases.end()) return;
  remarks.push_back(fmt::format("The reference ran on the CPU for {} of the cases, such as {}: {}",
                                std::ranges::count_if(report.cases, on_cpu), first->id,
                                first->reference_on_cpu));
}

}  // namespace

std::string device_line(const Report& report) {
  if (!report.device) return "";
  std::vector<std::string> parts{fmt::format("{} ({})", report.device->name, report.device->kind)};
  for (const auto& [what, version] : report.device->versions) {
    if (!version.empty()) parts.push_back(fmt::format("{} {}", what, version));
  }
  return join(parts, ", ");
}

std::vector<std::string> remarks(const Report& report) {
  std::vector<std::string> result;
  if (const std::string values = describe_passes(report); !values.empty()) result.push_back(values);
  if (std::ranges::any_of(report.cases, &CaseResult::backward)) {
    result.emplace_back("Gradients are checked too, and any cost is the backward pass's alone.");
  }
  remark_on_references(report, result);
  remark_on_skips(report, result);
  if (report.command == "run") remark_on_missing_readings(report, result);
  if (report.shard) {
    result.push_back(fmt::format("This is shard {} of {}; `poolcheck report` merges the shards.",
                                 report.shard->index, report.shard->count));
  }
  if (report.interrupted) result.emplace_back("Interrupted: only the finished cases are shown.");
  if (executed_nothing(report)) result.emplace_back("No case was executed.");
  return result;
}

std::string summary(const Report& report) {
  const char* verdict = exit_status(report) == ExitStatus::passed ? "passed" : "FAILED";
  return fmt::format("{}: {}", report.interrupted ? "INTERRUPTED" : verdict,
                     join({count_subjects(report), count_diagnostics(report)}, "; "));
}

/// Ops that share an anchor share its mistakes.
static std::vector<Diagnostic> once_for_each_place(const std::vector<Diagnostic>& all) {
  std::vector<Diagnostic> findings;
  std::map<std::string, std::size_t> positions;
  for (const Diagnostic& found : all) {
    const std::string key =
        fmt::format("{} {} {}", place_of(found.location), found.code, found.message);
    const auto [known, is_new] = positions.try_emplace(key, findings.size());
    if (is_new || found.source_line.empty()) {
      findings.push_back(found);
    } else {
      findings[known->second].op += ", " + found.op;
    }
  }
  return findings;
}

std::vector<Diagnostic> readable_findings(const Report& report) {
  constexpr std::size_t kOften = 6;
  std::map<std::string, std::size_t> notes;
  for (const Diagnostic& found : report.diagnostics) {
    if (found.severity == Severity::note) ++notes[found.code];
  }
  std::vector<Diagnostic> findings = once_for_each_place(report.diagnostics);
  const auto rest = std::stable_partition(findings.begin(), findings.end(), [&](const auto& found) {
    return found.severity == Severity::note && notes[found.code] >= kOften;
  });
  std::set<std::string> fixes;
  for (auto note = findings.begin(); note != rest; ++note) {
    note->source_line.clear();
    if (!fixes.insert(note->fix).second) note->fix.clear();
  }
  return findings;
}

std::string message_of(const Diagnostic& diagnostic) {
  const bool named = diagnostic.op.empty() || diagnostic.message.starts_with(diagnostic.op + ' ');
  return named ? diagnostic.message : diagnostic.op + ": " + diagnostic.message;
}

std::string place_of(const Location& location) {
  if (location.file.empty() || location.line <= 0) return location.file;
  if (location.column <= 0) return fmt::format("{}:{}", location.file, location.line);
  return fmt::format("{}:{}:{}", location.file, location.line, location.column);
}

}  // namespace poolcheck::report
