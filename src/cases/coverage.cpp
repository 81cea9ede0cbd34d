#include "cases/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/params.hpp"
#include "cases/solver/branches.hpp"

namespace poolcheck::cases {
namespace {

void note(std::vector<Coverage::Values>& all, const std::string& name, Literal value) {
  const auto found = std::ranges::find(all, name, &Coverage::Values::name);
  auto& values = (found != all.end() ? *found : all.emplace_back(Coverage::Values{name})).values;
  if (std::ranges::count(values, value) == 0) values.push_back(std::move(value));
}

void note_call(Coverage& coverage, const Call& call, const Trace& trace) {
  for (const Tie& tie : trace.ties()) {
    const Place& place = tie.front();
    if (!place.is_axis()) continue;
    const TensorDesc& input = call.inputs[place.index];
    const std::string symbol = trace.symbol_of(tie);
    const std::string axis =
        fmt::format("{}.shape[{}]", input.name, place.item - std::ssize(input.shape));
    note(coverage.sizes, symbol.empty() ? axis : symbol, value_at(call, place));
  }
  for (const TensorDesc& input : call.inputs) {
    note(coverage.ranks, input.name, input.present ? integer(std::ssize(input.shape)) : Literal{});
    if (input.present) note(coverage.dtypes, input.name, {std::string(info(input.dtype).name)});
  }
  for (const Param& param : call.params) note(coverage.params, param.name, param.value);
}

}  // namespace

Coverage coverage_of(const spec::OpSpec& op, const std::vector<Case>& cases) {
  Coverage coverage{.cases = cases.size()};
  if (!op.program) return coverage;
  std::vector<NamedBranch> left = branches_of(op);
  coverage.branches = left.size();
  for (const Case& item : cases) {
    coverage.waived += item.waived.empty() ? 0 : 1;
    const spec::Binding binding = spec::bind(op, item.call);
    if (!item.waived.empty() || binding.outcome != spec::Outcome::accepted) continue;
    const Trace trace(op, binding);
    note_call(coverage, binding.call, trace);
    for (const Branch& taken : branches_taken(trace)) {
      std::erase_if(left, [&](const NamedBranch& named) { return named.branch == taken; });
    }
  }
  for (const NamedBranch& named : left) coverage.unreached.push_back({named.text, named.location});
  for (auto* group : {&coverage.sizes, &coverage.ranks, &coverage.params}) {
    for (Coverage::Values& each : *group) {
      std::ranges::stable_sort(each.values, {}, [](const Literal& value) {
        return number(value).value_or(std::numeric_limits<double>::infinity());
      });
    }
  }
  return coverage;
}

}  // namespace poolcheck::cases
