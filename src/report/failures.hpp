// A failed case in words that every format shares. Nothing is escaped yet.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/result.hpp"

namespace poolcheck::report {

/// The kernel as `--kernel` names it; in a run of several, led by its number: "2: fast.cu".
std::string kernel_name(const CaseResult& result);
/// "resnet-stem float16", or a generated case's id.
std::string short_title(const CaseResult& result);
/// "MaxPool2dFwdOp resnet-stem float16".
std::string case_title(const CaseResult& result);
/// The status, its code and the kind of error: "fail: wrong-values, non-finite".
std::string case_outcome(const CaseResult& result);

/// One labelled part of a failure's explanation.
struct Detail {
  std::string label;
  std::string text;
};
inline constexpr std::string_view kRerunLabel = "rerun";

std::vector<Detail> explain(const CaseResult& result);
/// `explain`, as lines of "label: text".
std::string explanation(const CaseResult& result);

/// Two failures may have one cause only if their symptoms are equal.
struct Symptom {
  Code code = Code::none;
  ErrorKind error_kind = ErrorKind::none;
  std::optional<Precision> level_met;  ///< For a failure of precision.
  std::vector<std::string> wrong_outputs;

  auto operator<=>(const Symptom&) const = default;
};
Symptom symptom_of(const CaseResult& result);

/// The failures of one op and kernel that are alike. One fault fails many cases, so few are
/// explained.
struct FailureKind {
  std::vector<const CaseResult*> explained;
  std::vector<const CaseResult*> rest;
  std::string others;  ///< Names the rest, if there are any.
};
std::vector<FailureKind> failure_kinds(const Report& report);

}  // namespace poolcheck::report
