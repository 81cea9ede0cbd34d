#include "ref/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ops/api_name.hpp"
#include "ref/composed.hpp"
#include "ref/dispatch.hpp"
#include "ref/python_defaults.hpp"

namespace poolcheck::ref {
namespace {

using Names = std::vector<std::string>;

struct Composed {
  std::string_view name;
  at::Tensor (*function)(const at::Tensor&, const Params&);
  Names params;
};

const Composed* find_composed(std::string_view name) {
  static const std::vector<Composed> table{
      {"interpolate",
       interpolate,
       {"size", "scale_factor", "mode", "align_corners", "recompute_scale_factor", "antialias"}},
      {"pool_nd", pool_nd, {"mode", "kernel_shape", "strides", "pads", "dilations"}},
  };
  const auto found = std::ranges::find(table, name, &Composed::name);
  return found == table.end() ? nullptr : &*found;
}

[[noreturn]] void does_not_take(const spec::OpSpec& op) {
  Names arguments = spec::declared_names(op.inputs);
  std::ranges::copy(spec::declared_names(op.params), std::back_inserter(arguments));
  throw Unresolved(fmt::format("no form of {} takes ({}) and returns ({})", op.ref_api,
                               fmt::join(arguments, ", "),
                               fmt::join(spec::declared_names(op.outputs), ", ")));
}

Function resolve(const spec::OpSpec& op, std::string name) {
  if (const Composed* composed = find_composed(name)) {
    const auto known = [&](const spec::ParamSpec& item) {
      return std::ranges::count(composed->params, item.name) > 0;
    };
    if (op.inputs.size() != 1 || op.outputs.size() != 1 || !std::ranges::all_of(op.params, known))
      does_not_take(op);
    return [composed](const Tensors& inputs, const Params& params) {
      return Tensors{composed->function(inputs.front(), params)};
    };
  }
  if (name == "embedding_bag" && op.ref_api.starts_with("torch.nn.")) {
    return [names = spec::declared_names(op.inputs)](const Tensors& inputs, Params params) {
      if (param(params, "mode").is_none()) set_param(params, "mode", {std::string("mean")});
      return Tensors{embedding_bag(names, inputs,
                                   as_python_passes("embedding_bag", inputs, std::move(params)))};
    };
  }
  if (op.ref_api.empty() || op.ref_api == "none") throw Unresolved("the spec names no ref_api");
  if (schemas_of(name).empty())
    throw Unresolved(fmt::format("LibTorch has no op for {}", op.ref_api));
  // A second output stands for Python's `return_indices=True`.
  if (op.outputs.size() == 2 && !schemas_of(name + "_with_indices").empty())
    name += "_with_indices";
  const Names input_names = spec::declared_names(op.inputs);
  Names param_names = spec::declared_names(op.params);
  Params defaults = python_defaults(op.ref_api);
  std::erase_if(defaults,
                [&](const Param& one) { return std::ranges::count(param_names, one.name) > 0; });
  for (const Param& one : defaults) param_names.push_back(one.name);
  if (input_names.empty() || !takes(name, input_names, param_names, op.outputs.size()))
    does_not_take(op);
  const bool may_write = op.inputs.front().mutated;
  return [name, input_names, defaults, may_write](const Tensors& inputs, Params params) {
    const bool in_place = may_write && is_true(param(params, "inplace"));
    params.insert(params.end(), defaults.begin(), defaults.end());
    Tensors results =
        dispatch(name, input_names, inputs, as_python_passes(name, inputs, std::move(params)));
    if (in_place) inputs.front().copy_(results.front());
    return results;
  };
}

}  // namespace

std::vector<std::optional<std::size_t>> inputs_of_results(const spec::OpSpec& op) {
  std::vector<std::optional<std::size_t>> inputs;
  inputs.reserve(op.outputs.size());
  for (const spec::TensorSpec& output : op.outputs) inputs.push_back(output.alias_of);
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i].mutated && std::ranges::count(inputs, std::optional(i)) == 0)
      inputs.emplace_back(i);
  }
  return inputs;
}

std::vector<TensorDesc> results_of(const spec::OpSpec& op, const spec::Binding& binding) {
  std::vector<TensorDesc> results = binding.outputs;
  const auto inputs = inputs_of_results(op);
  for (std::size_t i = results.size(); i < inputs.size(); ++i) {
    const TensorDesc& input = binding.call.inputs.at(*inputs[i]);
    results.push_back({.name = input.name,
                       .dtype = input.dtype,
                       .shape = input.shape,
                       .present = input.present && binding.written.at(*inputs[i])});
  }
  return results;
}

Reference::Reference(const spec::OpSpec& op)
    : Reference(op, resolve(op, ops::aten_name(op.ref_api))) {
  name_ = ops::aten_name(op.ref_api);
  pointwise_ = is_tagged_pointwise(name_);
}

Reference::Reference(const spec::OpSpec& op, Function function)
    : function_(std::move(function)), inputs_of_results_(inputs_of_results(op)) {
  for (const spec::TensorSpec& output : op.outputs) may_be_absent_.push_back(output.optional);
}

Reference::Reference(const spec::OpSpec& op, Tracer tracer)
    : Reference(op, Function([tracer](const Tensors& inputs, const Params& params) {
                  return tracer(inputs, params).replay(inputs, params);
                })) {
  tracer_ = std::move(tracer);
}

Reference Reference::fixed_to(const Tensors& inputs, const Params& params) const try {
  Reference fixed = *this;
  if (!tracer_) return fixed;
  Trace trace = std::exchange(fixed.tracer_, {})(inputs, params);
  fixed.function_ = std::move(trace.replay);
  fixed.most_elements_ = trace.most_elements;
  return fixed;
} catch (...) {
  rethrow_translated();
}

Tensors Reference::call(const Tensors& inputs, const Params& params) const try {
  Tensors own = inputs;
  for (const auto& written : inputs_of_results_) {
    if (written && own.at(*written).defined()) own[*written] = own[*written].clone();
  }
  return call_in_place(own, params);
} catch (...) {
  rethrow_translated();
}

Tensors Reference::call_in_place(const Tensors& inputs, const Params& params) const try {
  Tensors results = function_(inputs, params);
  const auto given = std::ranges::count_if(results, &at::Tensor::defined);
  results.resize(may_be_absent_.size());
  results.resize(inputs_of_results_.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].defined()) continue;
    if (const auto input = inputs_of_results_[i]) {
      results[i] = inputs.at(*input);
    } else if (!may_be_absent_[i]) {
      throw Refused(fmt::format("the reference gives {} outputs, and the spec {}", given,
                                may_be_absent_.size()));
    }
  }
  return results;
} catch (...) {
  rethrow_translated();
}

}  // namespace poolcheck::ref
