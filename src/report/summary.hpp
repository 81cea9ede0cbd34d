#pragma once

// What a report says around its table, in words that every format shares. Nothing is escaped yet.

#include <string>
#include <vector>

#include "report/result.hpp"

namespace poolcheck::report {

/// The device and its versions; empty if the report has none.
std::string device_line(const Report& report);

/// What was skipped, what was not measured, and whether the run is whole: each said once.
std::vector<std::string> remarks(const Report& report);

/// One figure that sums up a run's measurements.
struct Headline {
  std::string figure;
  std::string meaning;
};
std::vector<Headline> headlines(const Report& report);

/// "passed: 212 cases passed, 3 skipped".
std::string summary(const Report& report);

/// One labelled part of a failure's explanation.
struct Detail {
  std::string label;
  std::string text;
};
inline constexpr std::string_view kRerunLabel = "rerun";

/// The kernel as `--kernel` names it; in a run of several, led by its number: "2: fast.cu".
std::string kernel_name(const CaseResult& result);
/// "resnet-stem float16", or a generated case's id.
std::string short_title(const CaseResult& result);
/// "MaxPool2dFwdOp resnet-stem float16".
std::string case_title(const CaseResult& result);
/// The status and its code: "fail: wrong-values".
std::string case_outcome(const CaseResult& result);
std::vector<Detail> explain(const CaseResult& result);
/// `explain`, as lines of "label: text".
std::string explanation(const CaseResult& result);

/// The failures of one op that have one code. One fault fails many cases, so few are explained.
struct FailureKind {
  std::vector<const CaseResult*> explained;
  std::vector<const CaseResult*> rest;
  std::string others;  ///< Names the rest, if there are any.
};
std::vector<FailureKind> failure_kinds(const Report& report);

/// Findings in the order to read them. Notes of a kind that comes often go first, without their
/// source lines and with one fix for all, so that they do not bury the errors.
std::vector<Diagnostic> readable_findings(const Report& report);

/// The message, led by the op's name unless it starts with it.
std::string message_of(const Diagnostic& diagnostic);
/// file:line:column, as much of it as is known.
std::string place_of(const Location& location);

}  // namespace poolcheck::report
