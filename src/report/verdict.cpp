#include "report/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/format.hpp"

namespace poolcheck::report {
namespace {

std::string describe_bytes(const CaseResult& result) {
  const cost::Assessment& assessment = result.assessment;
  std::string text = fmt::format("bytes are {} the formula's", cost::name(*assessment.bytes));
  if (result.predicted) text += fmt::format(" {}", result.predicted->bytes);
  if (const auto& traffic = result.cost.counters.traffic) {
    const auto side = [](const std::optional<cost::BytesVerdict>& verdict) {
      return verdict ? cost::name(*verdict) : "not judged";
    };
    text += fmt::format(": read {} ({}), wrote {} ({})", traffic->read, side(assessment.reads),
                        traffic->written, side(assessment.writes));
  }
  return text;
}

std::string describe_flops(const CaseResult& result, const spec::CheckSettings& check) {
  std::string text = "FLOPs are outside the spec's band";
  if (check.flop_band) {
    text += fmt::format(" of {} to {} times the formula", check.flop_band->first,
                        check.flop_band->second);
  }
  if (const auto& arithmetic = result.cost.counters.arithmetic; arithmetic && result.predicted) {
    text += fmt::format(": executed {}, predicted {}", arithmetic->flops, result.predicted->flops);
  }
  return text;
}

}  // namespace

void hold_to_spec(CaseResult& result, const spec::CheckSettings& check, bool strict) {
  if (result.status != Status::pass) return;
  const bool flops_differ = result.assessment.flops_in_band == false;
  const bool bytes_differ =
      result.assessment.bytes.value_or(cost::BytesVerdict::match) != cost::BytesVerdict::match;
  result.excuse =
      join({flops_differ ? check.flops_reason : "", bytes_differ ? check.bytes_reason : ""}, "; ");
  if (flops_differ && check.flops_reason.empty()) {
    result.status = Status::fail;
    result.code = Code::flops_out_of_band;
    result.reason = describe_flops(result, check);
  } else if (strict && bytes_differ && check.bytes_reason.empty()) {
    result.status = Status::fail;
    result.code = Code::bytes_mismatch;
    result.reason = describe_bytes(result);
  }
}

bool passed(const CaseResult& result) {
  return result.status == Status::pass ||
         (result.status == Status::rejected && result.expected_rejection);
}

bool failed(const CaseResult& result) {
  return !passed(result) && result.status != Status::skipped;
}

bool fails(const Diagnostic& diagnostic, const Report& report) {
  return diagnostic.severity == Severity::error || (diagnostic.severity == Severity::warning &&
                                                    report.strict && report.command == "validate");
}

bool runs_kernels(const Report& report) {
  return report.command == "run" || report.command == "replay";
}

bool executed_nothing(const Report& report) {
  const bool nothing_changed =
      std::ranges::count(report.cases, Code::spec_only, &CaseResult::code) ==
          std::ssize(report.cases) &&
      std::ranges::count(report.diagnostics, kEvidenceCurrent, &Diagnostic::code) > 0;
  return runs_kernels(report) && !nothing_changed &&
         std::ranges::all_of(report.cases, [](const CaseResult& result) {
           return result.status == Status::skipped;
         });
}

ExitStatus exit_status(const Report& report) {
  const auto failing = std::ranges::count_if(
      report.diagnostics, [&](const Diagnostic& found) { return fails(found, report); });
  const auto refusals =
      std::ranges::count(report.diagnostics, kDifferentDevices, &Diagnostic::code);
  if (report.interrupted || failing > refusals || std::ranges::any_of(report.cases, failed)) {
    return ExitStatus::check_failed;
  }
  if (refusals > 0) return ExitStatus::usage;
  if (!executed_nothing(report)) return ExitStatus::passed;
  const bool machine_too_small = std::ranges::any_of(
      report.cases, [](const auto& result) { return result.code == Code::too_large; });
  return machine_too_small ? ExitStatus::unavailable : ExitStatus::check_failed;
}

}  // namespace poolcheck::report
