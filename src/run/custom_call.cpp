#include "run/custom_call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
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

void set_shape(Call& call, const spec::OpSpec& op, const std::string& text, Dtype dtype) {
  const auto [input, value] = assignment(text, "input", op.inputs);
  const std::optional<Shape> shape = parse_shape(value);
  if (!shape) {
    throw UsageError(fmt::format("--shape {}: give sizes, as in {}=8,64,56,56", text, input->name));
  }
  // An index or a mask has a dtype of its own; any other input that lacks this one is rejected.
  if (input != &op.inputs.front() && !input->dtypes.empty() &&
      std::ranges::count(input->dtypes, dtype) == 0) {
    dtype = input->dtypes.front();
  }
  TensorDesc& tensor = find_or_add(call.inputs, {.name = input->name, .dtype = dtype});
  // Only a channels-last workload has strides.
  if (!tensor.strides.empty()) tensor.strides = channels_last_strides(*shape);
  tensor.shape = *shape;
  tensor.present = true;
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
    if (op.inputs.empty() || op.inputs.front().dtypes.empty()) throw UsageError("give --dtype");
    return {op.inputs.front().dtypes.front()};
  }
  std::vector<Dtype> dtypes;
  for (const DtypeInfo& known : all_dtypes()) {
    if (selects(filter.dtypes, std::string(known.name))) dtypes.push_back(known.dtype);
  }
  return dtypes;
}

}  // namespace

std::vector<cases::Case> custom_cases(const spec::OpSpec& op, const CustomCall& custom,
                                      const CaseFilter& filter, std::uint64_t seed) {
  const std::optional<std::size_t> workload = starting_workload(op, custom, filter);
  std::vector<cases::Case> items;
  for (const Dtype dtype : chosen_dtypes(op, filter, workload.value_or(0))) {
    Call call = workload ? spec::bind_workload(op, *workload, dtype).call : Call{};
    call.op = op.name;
    for (const std::string& text : custom.shapes) set_shape(call, op, text, dtype);
    for (const std::string& text : custom.params) set_param(call, op, text);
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
