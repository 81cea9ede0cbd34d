#include "check/case_inputs.hpp"

#include <ATen/ops/ones.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "check/expectation.hpp"
#include "check/gradients.hpp"
#include "check/kernel_call.hpp"
#include "check/python_call.hpp"
#include "harness/fault.hpp"
#include "harness/layout.hpp"
#include "inputs/draw.hpp"

namespace poolcheck::check {
namespace {

using harness::Fault;

std::string in_words(const at::Tensor& tensor) {
  if (!tensor.defined()) return "None";
  return fmt::format("{} {}", info(dtype_of(tensor)).name, tensor.sizes().vec());
}

/// The inputs as `check.inputs` gives them back, if the op has such a function.
Tensors through_input_function(const LoadedOp& loaded, const cases::Case& item, Tensors drawn) {
  if (loaded.input_function == nullptr || !item.values.empty()) return drawn;
  const spec::OpSpec& op = *loaded.op;
  const std::string role = fmt::format("`check.inputs` ({})", op.check.inputs);
  Tensors given;
  try {
    given = call_python(*loaded.input_function, op, drawn, item.call.params, item.seed, role);
  } catch (const ref::Refused& refusal) {
    throw Fault(
        Code::reference_disagrees,
        fmt::format("the spec accepts this call, but {} does not: {}", role, refusal.what()));
  }
  while (given.size() < drawn.size() && !drawn[given.size()].defined()) given.emplace_back();
  if (given.size() != drawn.size()) {
    const std::vector<std::string> names = spec::declared_names(op.inputs);
    const bool none = given.size() == 1 && !given.front().defined();
    throw Fault(Code::reference_error,
                fmt::format("{} must return every input ({}), and it returned {}", role,
                            fmt::join(names, ", "), none ? "None" : std::to_string(given.size())));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (in_words(given[i]) == in_words(drawn[i])) continue;
    throw Fault(Code::reference_error,
                fmt::format("{} returned {} for `{}`, which in this call is {}", role,
                            in_words(given[i]), op.inputs[i].name, in_words(drawn[i])));
  }
  return given;
}

/// Reference and kernel read these same views, so they agree even where elements overlap.
void lay_out_all(Problem& problem) {
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    problem.inputs[i] = lay_out(problem.inputs[i], problem.binding.call.inputs[i]);
  }
}

/// Calls `visit` for each input that both problems have: its index in the first, and both tensors.
void for_shared_inputs(Problem& backward, Problem& forward, const auto& visit) {
  for (std::size_t i = 0; i < backward.inputs.size(); ++i) {
    const auto own = index_of(forward.op->inputs, backward.op->inputs[i].name);
    if (own && backward.inputs[i].defined()) visit(i, backward.inputs[i], forward.inputs[*own]);
  }
}

void fill_saved_tensors(Problem& backward, const Problem& forward,
                        const ref::Reference& reference) {
  const Tensors outputs = Expectation(reference, forward, results_of(forward), {}).outputs();
  for (std::size_t i = 0; i < backward.inputs.size(); ++i) {
    const std::string& name = backward.op->inputs[i].name;
    const auto output = index_of(forward.op->outputs, name);
    at::Tensor& saved = backward.inputs[i];
    if (!output || !saved.defined() || index_of(forward.op->inputs, name)) continue;
    const at::Tensor& given = outputs[*output];
    if (!given.defined() || given.numel() != saved.numel()) {
      throw Fault(Code::reference_disagrees,
                  fmt::format("`{}` is {} in this call, but {} gives {}", name, in_words(saved),
                              forward.op->name, in_words(given)));
    }
    saved =
        lay_out(given.reshape(saved.sizes()).to(saved.options()), backward.binding.call.inputs[i]);
  }
}

/// The forward op's spec says what the inputs that both ops have may hold, unless this op's does.
Problem draw_forward(const Candidate& candidate, const cases::Case& item, Problem& backward,
                     at::Device device) {
  const spec::OpSpec& op = *candidate.forward.op;
  Problem forward{.op = borrowed(op), .binding = bind_forward(op, backward)};
  // Another seed, or an input would equal the gradient that has its place in the other op.
  const cases::Case own{
      .dtype = item.dtype, .call = forward.binding.call, .fill = item.fill, .seed = ~item.seed};
  forward.inputs =
      through_input_function(candidate.forward, own, inputs::draw_inputs(op, own, device));
  for_shared_inputs(backward, forward,
                    [&](std::size_t i, at::Tensor& ours, const at::Tensor& theirs) {
                      if (!item.is_literal(i) && !backward.binding.domains.at(i)) ours = theirs;
                    });
  return forward;
}

}  // namespace

at::Tensor lay_out(const at::Tensor& values, const TensorDesc& tensor) {
  if (!tensor.present) return values;
  const Shape strides = strides_of(tensor);
  if (values.strides() == at::IntArrayRef(strides) && tensor.storage_offset == 0) return values;
  if (tensor.storage_offset < 0) throw UsageError(tensor.name + " has a negative offset");
  const at::Tensor view =
      at::ones({tensor.storage_offset + harness::span_of(tensor)}, values.options())
          .as_strided(tensor.shape, strides, tensor.storage_offset);
  if (view.numel() == 0) return view;
  at::Tensor to = view;
  at::Tensor from = values;
  for (std::int64_t axis = 0; axis < view.dim(); ++axis) {
    if (strides[axis] != 0) continue;
    to = to.narrow(axis, 0, 1);
    from = from.narrow(axis, 0, 1);
  }
  to.copy_(from);
  return view;
}

CaseInputs make_inputs(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                       const spec::Binding& binding) {
  const spec::OpSpec& op = *candidate.op;
  const at::Device device = reference_device(machine);
  CaseInputs made{{.op = borrowed(op),
                   .binding = binding,
                   .inputs = inputs::draw_inputs(op, item, device),
                   .any_values = candidate.input_function == nullptr &&
                                 candidate.forward.op == nullptr && !inputs::has_domain(op, item)}};
  Problem& problem = made.problem;
  if (candidate.forward.op != nullptr)
    made.forward = draw_forward(candidate, item, problem, device);
  problem.inputs = through_input_function(candidate, item, std::move(problem.inputs));
  lay_out_all(problem);
  if (made.forward) {
    for_shared_inputs(
        problem, *made.forward,
        [](std::size_t, const at::Tensor& ours, at::Tensor& theirs) { theirs = ours; });
    fill_saved_tensors(problem, *made.forward, *candidate.forward.reference);
  }
  return made;
}

CaseInputs make_other_inputs(const Machine& machine, const Candidate& candidate,
                             const cases::Case& item, const spec::Binding& binding) {
  return make_inputs(machine, candidate,
                     {.id = item.id,
                      .workload = item.workload,
                      .dtype = item.dtype,
                      .call = item.call,
                      .seed = item.seed + 1},
                     binding);
}

}  // namespace poolcheck::check
