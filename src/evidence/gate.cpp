#include "evidence/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"
#include "cases/notes.hpp"
#include "evidence/op_check.hpp"

namespace poolcheck::evidence {
namespace {

/// The latest kernel of which there is evidence, LibTorch's aside; empty if there is none.
std::string recorded_kernel(const Evidence& evidence) {
  std::string kernel;
  for (const Record& record : evidence.records) {
    if (record.stamp.subject.kernel != "torch") kernel = record.stamp.subject.kernel;
  }
  return kernel;
}

void check_implemented(const spec::OpSpec& op, const GateSettings& settings, OpCheck& check) {
  Evidence evidence;
  try {
    evidence = read_evidence(settings.folder, op.name);
  } catch (const UsageError& error) {
    check.add("evidence-unreadable", error.what(),
              "restore the file (after a merge conflict, either side's), or remove it; then record "
              "again:\n" +
                  check.command());
    return;
  }
  if (!op.check.kernel.empty()) {
    check.judge(evidence, subject_of(op));
    return;
  }
  const std::string recorded = recorded_kernel(evidence);
  check.add("no-kernel", "it is implemented, but names no kernel",
            fmt::format("add `check: {{kernel: {}}}` to the entry, or set `status: spec-only`",
                        recorded.empty() ? "FILE" : recorded));
  if (evidence.records.empty()) check.report_missing();
}

/// Nothing is asked of a spec-only op's evidence. All that can come of it is good news.
void check_spec_only(const spec::OpSpec& op, const GateSettings& settings, OpCheck& result) {
  Evidence evidence;
  try {
    evidence = read_evidence(settings.folder, op.name);
  } catch (const UsageError& error) {
    result.add("evidence-unreadable", error.what(), "restore or remove the file",
               Severity::warning);
  }
  if (evidence.records.empty() || op.workloads.size() < 2) return;

  Subject subject = subject_of(op);
  std::string fix = "set `status: implemented`";
  if (subject.kernel.empty()) {
    const std::string recorded = recorded_kernel(evidence);
    if (recorded.empty()) return;
    subject.kernel = located(op, {recorded}).kernel;
    fix += fmt::format(" and `check: {{kernel: {}}}`", recorded);
  }
  GateSettings strict = settings;
  strict.allow_stale = false;
  OpCheck trial(op, strict);
  trial.judge(evidence, subject);
  if (!trial.passes()) return;
  result.cases = trial.cases;
  result.device = trial.device;
  result.add("ready-to-promote", "its evidence passes, so it is ready to promote", fix,
             Severity::note);
}

std::string gravest(const std::vector<Diagnostic>& findings) {
  const auto found = std::ranges::min_element(findings, {}, &Diagnostic::severity);
  if (found == findings.end()) return "pass";
  if (found->severity != Severity::note) return found->code;
  return findings.back().code == "ready-to-promote" ? findings.back().code : "pass";
}

}  // namespace

bool is_current(const spec::OpSpec& op, const Subject& subject, const std::filesystem::path& folder,
                bool cpu_counts) {
  const GateSettings settings{.folder = folder, .cpu_counts = cpu_counts};
  OpCheck check(op, settings);
  check.judge(read_evidence(folder, op.name), subject);
  return check.passes();
}

report::Report gate(const std::vector<const spec::OpSpec*>& ops,
                    const std::vector<Diagnostic>& errors, const GateSettings& settings) {
  report::Report report{.command = "gate", .diagnostics = errors};
  for (const spec::OpSpec* op : ops) {
    const bool implemented = op->status == spec::Status::implemented;
    report::OpVerdict& verdict = report.ops.emplace_back(
        report::OpVerdict{op->name, implemented ? "implemented" : "spec-only"});
    if (const auto error = std::ranges::find(errors, op->name, &Diagnostic::op);
        error != errors.end()) {
      verdict.verdict = error->code;
      continue;
    }
    OpCheck check(*op, settings);
    (implemented ? check_implemented : check_spec_only)(*op, settings, check);
    verdict.verdict = gravest(check.findings);
    verdict.cases = check.cases;
    verdict.device = check.device;
    if (implemented) std::ranges::move(cases::notes(*op), std::back_inserter(report.diagnostics));
    std::ranges::copy(check.findings, std::back_inserter(report.diagnostics));
  }
  // One edit of a shared file makes many ops stale.
  const auto stale = std::ranges::count(report.diagnostics, "evidence-stale", &Diagnostic::code) +
                     std::ranges::count(report.diagnostics, "evidence-missing", &Diagnostic::code);
  if (stale > 1) {
    report.diagnostics.push_back({.severity = Severity::note,
                                  .code = "record-all",
                                  .message = fmt::format("{} ops need new evidence", stale),
                                  .fix = record_command(settings, "--changed")});
  }
  return report;
}

}  // namespace poolcheck::evidence
