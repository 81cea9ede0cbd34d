#include "run/custom_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "cases/layout.hpp"
#include "cases/solver/solver.hpp"
#include "cases/solver/trace.hpp"
#include "run/arguments.hpp"
#include "run/name_match.hpp"

namespace poolcheck::run {
namespace {

/// Splits NAME=VALUE, and finds NAME among an op's inputs or params.
template <class Declared>
std::pair<const Declared*, std::string> assignment(const std::string& text, std::string_view kind,
                                                   const std::vector<Declared>& declared) {
  const std::size_t equals = text.find('=');
  std::vector<std::string> names;
  for (const Declared& candidate : declared) {
    if (equals != std::string::npos && candidate.name == text.substr(0, equals)) {
      return {&candidate, text.substr(equals + 1)};
    }
    names.push_back(candidate.name);
  }
  if (equals == std::string::npos) {
    throw UsageError(fmt::format("'{}' must be NAME=VALUE, where NAME is the {}'s: {}", text, kind,
                                 listed(names)));
  }
  throw UsageError(unknown_name(kind, text.substr(0, equals), names));
}

template <class Named>
Named& find_or_add(std::vector<Named>& items, Named fresh) {
  const auto found = std::ranges::find(items, fresh.name, &Named::name);
  return found != items.end() ? *found : items.emplace_back(std::move(fresh));
}

void require_distinct(std::string_view flag, const std::vector<std::string>& assignments) {
  std::set<std::string> names;
  for (const std::string& text : assignments) {
    const std::string name = text.substr(0, text.find('='));
    if (!names.insert(name).second) {
      throw UsageError(fmt::format("{} gives '{}' twice; keep one of them", flag, name));
    }
  }
}

/// Gives the input's name.
std::string set_shape(Call& call, const spec::OpSpec& op, const std::string& text, Dtype dtype) {
  const auto [input, value] = assignment(text, "input", op.inputs);
  const std::optional<Shape> shape = parse_shape(value);
  if (!shape) {
    throw UsageError(fmt::format("--shape {}: give sizes, as in {}=8,64,56,56", text, input->name));
  }
  // An index or a mask has a dtype of its own. A dtype that no input takes is rejected.
  const auto takes_it = [&](const spec::TensorSpec& each) {
    return std::ranges::count(each.dtypes, dtype) > 0;
  };
  if (!input->dtypes.empty() && !takes_it(*input) && std::ranges::any_of(op.inputs, takes_it)) {
    dtype = input->dtypes.front();
  }
  TensorDesc& tensor = find_or_add(call.inputs, {.name = input->name, .dtype = dtype});
  tensor.strides =
      tensor.shape.size() == shape->size() ? cases::strides_like(tensor, *shape) : Shape();
  tensor.shape = *shape;
  tensor.present = true;
  return input->name;
}

void set_param(Call& call, const spec::OpSpec& op, const std::string& text) {
  const auto [param, value] = assignment(text, "param", op.params);
  const std::optional<Literal> literal = parse_value(value);
  if (!literal) {
    throw UsageError(
        fmt::format("--param {}: give a value such as 3, 3,3, [None,7], true or floor", text));
  }
  find_or_add(call.params, {.name = param->name}).value = *literal;
}

std::optional<std::size_t> starting_workload(const spec::OpSpec& op, const CustomCall& custom,
                                             const CaseFilter& filter) {
  if (filter.workloads.empty() && !custom.shapes.empty()) return std::nullopt;
  std::vector<std::string> labels;
  labels.reserve(op.workloads.size());
  for (const spec::Workload& workload : op.workloads) labels.push_back(workload.label);
  require_matches("workload", filter.workloads, labels);
  const auto chosen = [&](const std::string& label) { return selects(filter.workloads, label); };
  if (!filter.workloads.empty() && std::ranges::count_if(labels, chosen) > 1) {
    throw UsageError("--shape and --param change one workload, and --workload matches several");
  }
  if (labels.empty()) throw UsageError(op.name + " has no workload to start from: give --shape");
  return std::ranges::find_if(labels, chosen) - labels.begin();
}

std::vector<Dtype> chosen_dtypes(const spec::OpSpec& op, const CaseFilter& filter,
                                 std::size_t workload) {
  if (filter.dtypes.empty()) {
    const bool declared = workload < op.workloads.size() && !op.workloads[workload].dtypes.empty();
    if (declared) return {op.workloads[workload].dtypes.front()};
    const auto widest = std::ranges::max_element(
        op.inputs, {}, [](const auto& input) { return input.dtypes.size(); });
    if (widest == op.inputs.end() || widest->dtypes.empty()) throw UsageError("give --dtype");
    return {widest->dtypes.front()};
  }
  std::vector<Dtype> dtypes;
  for (const DtypeInfo& known : all_dtypes()) {
    if (selects(filter.dtypes, std::string(known.name))) dtypes.push_back(known.dtype);
  }
  return dtypes;
}

}  // namespace

Call with_tied_sizes(const spec::OpSpec& op, const Call& call, const std::set<std::string>& given,
                     const CustomCall& custom) {
  std::vector<cases::Edit> wishes;
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    const cases::Place shape = cases::Place::of_input(input, cases::Place::kWhole);
    if (given.contains(call.inputs[input].name)) wishes.push_back({shape, value_at(call, shape)});
  }
  const bool is_whole = call.params.size() == op.params.size() && op.program != nullptr;
  const std::optional<spec::Binding> solved =
      is_whole ? cases::Solver(op).solve(call, wishes) : std::nullopt;
  const auto is_kept = [&](const cases::Edit& wish) {
    return value_at(solved->call, wish.place) == wish.value;
  };
  if (!solved || !std::ranges::all_of(wishes, is_kept)) return call;
  const std::vector<cases::Tie> ties = cases::Trace(op, *solved).ties();
  for (std::size_t index = 0; index < call.params.size(); ++index) {
    const cases::Place param = cases::Place::of_param(index);
    const auto sets_it = [&](const std::string& text) {
      return text.starts_with(call.params[index].name + "=");
    };
    const bool follows = (tie_with(ties, param) || tie_with(ties, param.with_item(0))) &&
                         std::ranges::none_of(custom.params, sets_it);
    if (!follows && solved->call.params[index] != call.params[index]) return call;
  }
  return cases::laid_out_like(solved->call, call);
}

std::vector<cases::Case> custom_cases(const spec::OpSpec& op, const CustomCall& custom,
                                      const CaseFilter& filter, std::uint64_t seed) {
  require_distinct("--shape", custom.shapes);
  require_distinct("--param", custom.params);
  const std::optional<std::size_t> workload = starting_workload(op, custom, filter);
  std::vector<cases::Case> items;
  for (const Dtype dtype : chosen_dtypes(op, filter, workload.value_or(0))) {
    Call call = workload ? spec::bind_workload(op, *workload, dtype).call : Call{};
    call.op = op.name;
    std::set<std::string> given;
    for (const std::string& text : custom.shapes) given.insert(set_shape(call, op, text, dtype));
    for (const std::string& text : custom.params) set_param(call, op, text);
    if (workload && !given.empty() && !cases::accepts(op, call))
      call = with_tied_sizes(op, call, given, custom);
    const spec::Binding binding = spec::bind(op, call);
    items.push_back({.id = fmt::format("custom-{}", info(dtype).name),
                     .label = "custom",
                     .dtype = dtype,
                     .call = binding.outcome == spec::Outcome::accepted ? binding.call : call,
                     .seed = seed});
  }
  return items;
}

}  // namespace poolcheck::run
