#include "report/failures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "base/number_format.hpp"
#include "cases/case.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

/// A float's bound is 0 also where none could apply, as beside an infinity.
std::string describe_bound(const Mismatch& example, Dtype dtype) {
  if (example.bound > 0) return fmt::format("bound {:.3g}", example.bound);
  return is_inexact(dtype) ? "" : "must be exact";
}

std::string describe_errors(const OutputResult& output) {
  return join(
      {output.max_ulps ? "largest error " + in_ulps(*output.max_ulps) : "",
       output.relative_error ? fmt::format("relative error {:.2g}", *output.relative_error) : ""},
      ", ");
}

std::string describe_mismatches(const OutputResult& output) {
  std::vector<std::string> parts{
      fmt::format("{} wrong in {}, {}", counted(output.wrong_elements, "element"),
                  output.tensor.name, type_and_shape(output.tensor)),
      // The figures leave out NaN and infinities, and would read as no error if only those are
      // wrong.
      output.max_ulps.value_or(1) > 0.5 ? describe_errors(output) : ""};
  for (const Mismatch& example : output.examples) {
    parts.push_back(
        join({fmt::format("at [{}]: expected {}, got {}", fmt::join(example.index, ", "),
                          to_string(example.expected), to_string(example.actual)),
              describe_bound(example, output.tensor.dtype)},
             ", "));
  }
  return join(parts, "\n");
}

std::string describe_level(const CaseResult& result) {
  if (!result.precision_allowed || result.error_kind == ErrorKind::none) return "";
  return join({fmt::format("held to {}", to_string(*result.precision_allowed)),
               result.precision ? fmt::format("meets {}", to_string(*result.precision)) : ""},
              "; ");
}

/// An error's code says little, so its words tell it from others: all but the numbers, which
/// change with the call, and what the kernel printed.
std::string words_of_error(const CaseResult& result) {
  if (result.status != Status::error) return "";
  std::string words = result.reason.substr(0, result.reason.find("\nIts last output:"));
  std::erase_if(words, [](unsigned char byte) { return std::isalpha(byte) == 0; });
  return words;
}

std::vector<std::vector<const CaseResult*>> group_failures(const Report& report) {
  using Key = std::tuple<std::string, std::optional<int>, Status, Symptom, std::string>;
  std::vector<std::vector<const CaseResult*>> groups;
  std::map<Key, std::size_t> group_of;
  for (const CaseResult& result : report.cases) {
    if (!failed(result)) continue;
    const auto [entry, added] = group_of.try_emplace(
        {result.op, result.kernel_index, result.status, symptom_of(result), words_of_error(result)},
        groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(&result);
  }
  return groups;
}

}  // namespace

std::string kernel_name(const CaseResult& result) {
  if (!result.kernel_index) return result.kernel;
  return fmt::format("{}: {}", *result.kernel_index + 1, result.kernel);
}

std::string short_title(const CaseResult& result) {
  // A generated case shares its label with others, and with the workload whose shape it has.
  if (!result.workload || result.label.empty()) return result.id;
  return fmt::format("{} {}", result.label, info(result.dtype).name);
}

std::string case_title(const CaseResult& result) {
  return join({result.op, short_title(result),
               result.kernel_index ? fmt::format("(kernel {})", kernel_name(result)) : ""},
              " ");
}

std::string case_outcome(const CaseResult& result) {
  const std::string status(name(result.status));
  const std::string code(to_string(result.code));
  const bool code_says_it = result.error_kind == ErrorKind::wrong;
  return join({join({status, code == status ? "" : code}, ": "),
               code_says_it ? "" : std::string(to_string(result.error_kind))},
              ", ");
}

std::vector<Detail> explain(const CaseResult& result) {
  std::vector<Detail> details{{"reason", result.reason},
                              {"call", result.call ? cases::describe(*result.call) : ""},
                              {"kernel", join({result.kernel, result.path}, ", path ")},
                              {"precision", describe_level(result)}};
  for (const OutputResult& output : result.outputs) {
    if (output.wrong_elements == 0) continue;
    details.push_back({"values", describe_mismatches(output)});
    details.push_back({"where", output.where});
  }
  details.push_back({"why", result.assessment.why});
  details.push_back({"smallest", result.smallest});
  details.push_back({"saved as", result.replay_file});
  details.push_back({std::string(kRerunLabel), result.rerun});
  std::erase_if(details, [](const Detail& detail) { return detail.text.empty(); });
  return details;
}

std::string explanation(const CaseResult& result) {
  std::vector<std::string> parts;
  for (const auto& [label, text] : explain(result)) {
    parts.push_back(fmt::format("{}: {}", label, fmt::join(lines(text), "\n  ")));
  }
  return join(parts, "\n");
}

Symptom symptom_of(const CaseResult& result) {
  Symptom symptom{.code = result.code, .error_kind = result.error_kind};
  if (result.error_kind == ErrorKind::precision) symptom.level_met = result.precision;
  for (const OutputResult& output : result.outputs) {
    if (output.wrong_elements > 0) symptom.wrong_outputs.push_back(output.tensor.name);
  }
  return symptom;
}

std::vector<FailureKind> failure_kinds(const Report& report) {
  constexpr std::size_t kExplained = 2;
  constexpr std::size_t kNamed = 8;
  std::vector<FailureKind> kinds;
  for (const auto& group : group_failures(report)) {
    FailureKind& kind = kinds.emplace_back();
    std::vector<std::string> others;
    for (const CaseResult* result : group) {
      const bool repeats = !kind.explained.empty() && result->reason == group.front()->reason;
      const bool new_smallest =
          !result->smallest.empty() &&
          std::ranges::count(kind.explained, result->smallest, &CaseResult::smallest) == 0;
      if (new_smallest || (kind.explained.size() < kExplained && !repeats)) {
        kind.explained.push_back(result);
      } else {
        kind.rest.push_back(result);
        others.push_back(short_title(*result));
      }
    }
    if (others.empty()) continue;
    kind.others =
        fmt::format("{} of {} ended the same way ({}): {}", counted(others.size(), "more case"),
                    group.front()->op, case_outcome(*group.front()), some_of(others, kNamed));
  }
  return kinds;
}

}  // namespace poolcheck::report
