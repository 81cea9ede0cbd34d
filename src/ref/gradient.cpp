#include "ref/gradient.hpp"

#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

namespace poolcheck::ref {
namespace {

using Place = std::optional<std::size_t>;

Place place_of(const std::vector<spec::TensorSpec>& tensors, std::string_view name) {
  const auto found = std::ranges::find(tensors, name, &spec::TensorSpec::name);
  return found == tensors.end() ? Place() : Place(found - tensors.begin());
}

/// How a backward op's tensors and params map to its forward op's.
struct Wiring {
  std::vector<Place> inputs;        ///< For each forward input, the backward input that holds it.
  std::vector<Place> output_grads;  ///< For each forward output, the one that holds its gradient.
  std::vector<std::size_t> wanted;  ///< For each backward output, the forward input that it is of.
  Params defaults;

  [[nodiscard]] Tensors forward_inputs(const Tensors& given) const {
    Tensors tensors;
    for (const Place& place : inputs) tensors.push_back(place ? given[*place] : at::Tensor());
    return tensors;
  }

  [[nodiscard]] Params forward_params(const Params& given) const {
    Params params = defaults;
    for (Param& one : params) {
      if (std::ranges::count(given, one.name, &Param::name) > 0) one.value = param(given, one.name);
    }
    return params;
  }

  [[nodiscard]] Tensors gradients(const Reference& forward, const Tensors& given,
                                  const Params& params) const {
    const c10::AutoGradMode with_gradients(true);
    Tensors operands = forward_inputs(given);
    Tensors leaves;
    for (const std::size_t input : wanted) {
      if (!operands[input].defined()) continue;
      operands[input] = operands[input].detach().requires_grad_();
      leaves.push_back(operands[input]);
    }
    const Tensors results = forward.call(operands, forward_params(params));
    Tensors roots;
    Tensors seeds;
    for (std::size_t i = 0; i < output_grads.size(); ++i) {
      if (!output_grads[i] || !given[*output_grads[i]].defined() || !results[i].defined() ||
          !results[i].requires_grad())
        continue;
      roots.push_back(results[i]);
      seeds.push_back(given[*output_grads[i]]);
    }
    if (roots.empty())
      throw Refused("autograd cannot follow the reference from its inputs to any output");
    const Tensors found =
        torch::autograd::grad(roots, leaves, seeds, false, false, /*allow_unused=*/true);
    Tensors grads(wanted.size());
    for (std::size_t i = 0, next = 0; i < wanted.size(); ++i) {
      if (!operands[wanted[i]].defined()) continue;
      grads[i] = found[next].defined() ? found[next] : at::zeros_like(leaves[next]);
      ++next;
    }
    return grads;
  }
};

Wiring wiring_of(const spec::OpSpec& forward, const spec::OpSpec& backward) {
  constexpr std::string_view kPrefix = "grad_";
  Wiring wiring;
  for (const spec::TensorSpec& input : forward.inputs) {
    wiring.inputs.push_back(place_of(backward.inputs, input.name));
    if (!wiring.inputs.back() && !input.optional) {
      throw Unresolved(
          fmt::format("{} needs the input `{}` of {}", backward.name, input.name, forward.name));
    }
  }
  for (const spec::TensorSpec& output : forward.outputs) {
    wiring.output_grads.push_back(place_of(backward.inputs, std::string(kPrefix) + output.name));
  }
  for (const spec::TensorSpec& output : backward.outputs) {
    const Place input = output.name.starts_with(kPrefix)
                            ? place_of(forward.inputs, output.name.substr(kPrefix.size()))
                            : Place();
    if (!input) {
      throw Unresolved(fmt::format("the output `{}` of {} must be named grad_<an input of {}>",
                                   output.name, backward.name, forward.name));
    }
    wiring.wanted.push_back(*input);
  }
  for (const spec::ParamSpec& one : forward.params)
    wiring.defaults.push_back({one.name, one.default_value.value_or(Literal{})});
  return wiring;
}

}  // namespace

Reference gradient_of(const Reference& reference, const spec::OpSpec& forward,
                      const spec::OpSpec& backward) {
  const Wiring wiring = wiring_of(forward, backward);
  return {backward, Tracer([reference, wiring](const Tensors& inputs, const Params& params) {
            const Reference fixed =
                reference.fixed_to(wiring.forward_inputs(inputs), wiring.forward_params(params));
            return Trace{[fixed, wiring](const Tensors& given, const Params& own) {
                           return wiring.gradients(fixed, given, own);
                         },
                         fixed.most_elements()};
          })};
}

}  // namespace poolcheck::ref
