#include "check/gradients.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "harness/fault.hpp"
#include "ops/description.hpp"
#include "ref/reference.hpp"

namespace poolcheck::check {
namespace {

std::string gradient_name(const std::string& name) { return "grad_" + name; }

bool is_floating(const TensorDesc& tensor) {
  return tensor.present && info(tensor.dtype).kind >= DtypeKind::floating;
}

spec::TensorSpec gradient_spec(const spec::TensorSpec& tensor) {
  return {.name = gradient_name(tensor.name), .dtypes = tensor.dtypes, .axes = tensor.axes};
}

TensorDesc gradient_desc(const TensorDesc& tensor) {
  return {gradient_name(tensor.name), tensor.dtype, tensor.shape};
}

/// A problem that has the forward call's inputs, none of them written, and as yet no outputs.
class BackwardBuilder {
 public:
  BackwardBuilder(const Problem& forward, const spec::CheckSettings& check)
      : problem_{.binding = forward.binding, .inputs = forward.inputs} {
    *op_ = {.name = forward.op->name, .inputs = forward.op->inputs, .params = forward.op->params};
    op_->check = check;
    if (check.family.empty()) op_->check.family = ops::family_of(*forward.op);
    for (spec::TensorSpec& input : op_->inputs) input.mutated = false;
    problem_.op = op_;
    problem_.binding.written.assign(forward.inputs.size(), false);
    problem_.binding.outputs.clear();
    problem_.binding.predicted.reset();
  }

  void add_input(spec::TensorSpec spec, TensorDesc tensor, at::Tensor values) {
    op_->inputs.push_back(std::move(spec));
    problem_.binding.call.inputs.push_back(std::move(tensor));
    problem_.binding.written.push_back(false);
    problem_.binding.domains.emplace_back();
    problem_.inputs.push_back(std::move(values));
  }

  void add_output(spec::TensorSpec spec, TensorDesc tensor) {
    op_->outputs.push_back(std::move(spec));
    problem_.binding.outputs.push_back(std::move(tensor));
  }

  Problem take() { return std::move(problem_); }

 private:
  std::shared_ptr<spec::OpSpec> op_ = std::make_shared<spec::OpSpec>();
  Problem problem_;
};

/// Normal values whatever the case's fill: its hostile values are in the forward inputs.
at::Tensor draw_gradient(const TensorDesc& tensor, std::uint64_t seed, at::Device device) {
  // A long tensor repeats, with a prime period that lines up with no row.
  constexpr std::int64_t kPeriod = 1048573;
  const std::int64_t count = element_count(tensor.shape);
  const bool complex = info(tensor.dtype).kind == DtypeKind::complex;
  return at::randn({std::min(count, kPeriod)}, at::detail::createCPUGenerator(seed),
                   at::dtype(complex ? at::kComplexFloat : at::kFloat))
      .to(device, scalar_type(tensor.dtype))
      .repeat({count / kPeriod + 1})
      .narrow(0, 0, count)
      .view(tensor.shape);
}

}  // namespace

std::optional<std::size_t> index_of(const std::vector<spec::TensorSpec>& tensors,
                                    const std::string& name) {
  const auto found = std::ranges::find(tensors, name, &spec::TensorSpec::name);
  if (found == tensors.end()) return std::nullopt;
  return found - tensors.begin();
}

std::optional<Problem> backward_of(const Problem& forward, const cases::Case& item) {
  const spec::OpSpec& op = *forward.op;
  const spec::Binding& binding = forward.binding;
  BackwardBuilder builder(forward, op.check);
  protocol::Backward pass{.call = binding.call};
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    const TensorDesc& input = binding.call.inputs[i];
    if (input.present && binding.written[i]) pass.mutated.push_back(i);
    // State, such as a running mean, has no gradient. An input that is only reused has one.
    const bool is_state =
        binding.written[i] && !index_of(op.outputs, input.name) && !forward.ignores(input.name);
    if (!is_floating(input) || is_state || forward.ignores(gradient_name(input.name))) continue;
    pass.inputs.push_back(i);
    builder.add_output(gradient_spec(op.inputs[i]), gradient_desc(input));
  }
  if (pass.inputs.empty()) return std::nullopt;

  Tensors decoys = forward.decoys;
  const at::Device device = forward.inputs[pass.inputs.front()].device();
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const TensorDesc& output = binding.outputs[i];
    pass.present.push_back(output.present);
    if (!is_floating(output) || forward.ignores(output.name)) continue;
    pass.outputs.push_back(i);
    const at::Tensor gradient = draw_gradient(output, item.seed + i, device);
    if (!decoys.empty()) decoys.push_back(draw_gradient(output, ~item.seed + i, device));
    builder.add_input(gradient_spec(op.outputs[i]), gradient_desc(output), gradient);
  }
  if (pass.outputs.empty()) return std::nullopt;

  Problem backward = builder.take();
  backward.any_values = forward.any_values;
  backward.decoys = std::move(decoys);
  backward.options.backward = std::move(pass);
  return backward;
}

spec::Binding bind_forward(const spec::OpSpec& op, const Problem& backward) {
  const spec::Binding& given = backward.binding;
  Call call{.op = op.name};
  for (const spec::TensorSpec& input : op.inputs) {
    const auto own = index_of(backward.op->inputs, input.name);
    const auto gradient = index_of(backward.op->outputs, gradient_name(input.name));
    if (own) {
      call.inputs.push_back(given.call.inputs[*own]);
    } else if (gradient && (given.outputs[*gradient].present || input.optional)) {
      TensorDesc& tensor = call.inputs.emplace_back(given.outputs[*gradient]);
      tensor.name = input.name;
      // The gradient of a weight is often wider than the weight.
      if (std::ranges::count(input.dtypes, tensor.dtype) == 0) tensor.dtype = input.dtypes.front();
    } else if (!input.optional) {
      // Its shape must then follow from the symbols that the two ops share.
      for (const std::string& axis : input.axes) {
        const auto symbol = given.symbols.find(axis);
        if (symbol != given.symbols.end()) set_param(call.symbols, axis, symbol->second);
      }
    }
  }
  for (const spec::ParamSpec& param : op.params) {
    if (const Literal* value = given.call.param(param.name))
      call.params.push_back({param.name, *value});
  }
  spec::Binding binding = spec::bind(op, call);
  if (binding.outcome == spec::Outcome::accepted) return binding;
  throw harness::Fault(Code::reference_disagrees,
                       fmt::format("the spec accepts this call, but its forward op {} does not: {}",
                                   op.name, binding.reason));
}

Problem without_saved_tensors(const Problem& backward, const Problem& forward) {
  const spec::OpSpec& op = *backward.op;
  BackwardBuilder builder(forward, op.check);
  for (const spec::TensorSpec& output : forward.op->outputs) {
    const auto given = index_of(op.inputs, gradient_name(output.name));
    if (!given || !backward.inputs[*given].defined()) continue;
    builder.add_input(gradient_spec(output), backward.binding.call.inputs[*given],
                      backward.inputs[*given]);
  }
  const std::vector<TensorDesc> results = ref::results_of(op, backward.binding);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const TensorDesc& result = results[i];
    const bool is_gradient =
        i < op.outputs.size() &&
        std::ranges::any_of(
            forward.op->inputs,
            [&](const auto& input) { return gradient_name(input.name) == result.name; });
    if (!is_gradient && result.present && !backward.ignores(result.name)) {
      throw UsageError(fmt::format(
          "`{0}` is not grad_<input> for an input of {1}, so autograd cannot judge it: name a "
          "`check.reference`, or add `rules: {{{0}: ignore}}`",
          result.name, forward.op->name));
    }
    if (is_gradient) builder.add_output(op.outputs[i], result);
  }
  return builder.take();
}

}  // namespace poolcheck::check
