#include "cases/notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cases/generate.hpp"
#include "cases/waivers.hpp"
#include "ops/description.hpp"

namespace poolcheck::cases {
namespace {

std::string conditions_of(const spec::Waiver& waiver) {
  std::vector<std::string> parts;
  if (!waiver.cases.empty())
    parts.push_back(fmt::format("cases {}", fmt::join(waiver.cases, ", ")));
  if (!waiver.fills.empty())
    parts.push_back(fmt::format("{} values", fmt::join(waiver.fills, ", ")));
  if (!waiver.when.empty()) parts.push_back(fmt::format("calls where `{}`", waiver.when));
  return fmt::to_string(fmt::join(parts, " in "));
}

void add_waivers(const spec::OpSpec& op, std::vector<Diagnostic>& found) {
  if (op.check.waive.empty()) return;
  const std::vector<Case> cases = generated(op, Depth::quick, 0);
  for (const spec::Waiver& waiver : op.check.waive) {
    const auto count = std::ranges::count_if(cases, [&](const Case& item) {
      return !item.waived.empty() && waiver_of(op, item) == &waiver;
    });
    found.push_back(
        op.diagnostic("waiver", waiver.location,
                      fmt::format("not promised: {} ({}); this skips {} of {} generated cases",
                                  conditions_of(waiver), waiver.reason, count, cases.size()),
                      ""));
  }
}

void add_unknown_domains(const spec::OpSpec& op, std::vector<Diagnostic>& found) {
  std::set<std::size_t> unknown;
  for (std::size_t row = 0; row < op.workloads.size(); ++row) {
    if (op.workloads[row].dtypes.empty()) continue;
    const spec::Binding binding = spec::bind_workload(op, row, op.workloads[row].dtypes.front());
    if (binding.outcome != spec::Outcome::accepted) continue;
    const std::vector<std::size_t> guessed = ops::describe(op, binding).guessed_domains;
    unknown.insert(guessed.begin(), guessed.end());
  }
  for (const std::size_t index : unknown) {
    const spec::TensorSpec& input = op.inputs[index];
    found.push_back(op.diagnostic(
        "no-value-domain", input.location,
        fmt::format("nothing says what the integers of '{}' may be, so they are a guess",
                    input.name),
        fmt::format("state it under check.values, as in `{0}: {{index: N}}`, `{0}: {{offsets: N}}` "
                    "or `{0}: {{range: [-8, 7]}}`",
                    input.name)));
  }
}

}  // namespace

std::vector<Diagnostic> notes(const spec::OpSpec& op) {
  std::vector<Diagnostic> found;
  add_waivers(op, found);
  add_unknown_domains(op, found);
  return found;
}

}  // namespace poolcheck::cases
