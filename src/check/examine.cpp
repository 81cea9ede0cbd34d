#include "check/examine.hpp"

#include <ATen/ops/empty_strided.h>
#include <ATen/ops/ones.h>
#include <fmt/format.h>

#include "base/errors.hpp"
#include "check/memory.hpp"
#include "gpu/device.hpp"
#include "harness/fault.hpp"
#include "harness/layout.hpp"
#include "inputs/draw.hpp"
#include "judge/expected.hpp"

namespace poolcheck::check {
namespace {

using harness::Fault;

at::Device reference_device(const Machine& machine) {
  if (!machine.why_no_baseline.empty()) return at::kCPU;
  return {at::kCUDA, static_cast<c10::DeviceIndex>(*machine.target.gpu)};
}

/// The values with the strides and the offset that the call asks for.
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

/// Reference and kernel read these same views, so they agree even where elements overlap.
Tensors laid_out_inputs(const Machine& machine, const spec::OpSpec& op, const cases::Case& item) {
  Tensors inputs = inputs::draw_inputs(op, item, reference_device(machine));
  for (std::size_t i = 0; i < inputs.size(); ++i)
    inputs[i] = lay_out(inputs[i], item.call.inputs[i]);
  return inputs;
}

/// For a call that may write to its inputs.
Tensors with_mutated_copied(const spec::OpSpec& op, Tensors inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i].mutated && inputs[i].defined()) inputs[i] = inputs[i].clone();
  }
  return inputs;
}

/// Runs the checked calls, and gives the outputs of the one to be judged.
Tensors run_kernel(const Machine& machine, const Candidate& candidate, const spec::Binding& binding,
                   const Tensors& inputs, Runner::Checked& checked) {
  const at::Device device = reference_device(machine);
  harness::CallData task{.call = binding.call,
                         .outputs = harness::lay_out_outputs(binding.call, binding.outputs),
                         .upload = machine.target.gpu && device.is_cpu()};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    task.mutated.push_back(candidate.op->inputs[i].mutated);
    task.sources.push_back(inputs[i].defined() ? inputs[i].const_data_ptr() : nullptr);
  }
  Tensors outputs;
  for (const TensorDesc& output : task.outputs) {
    outputs.push_back(at::empty_strided(output.shape, strides_of(output),
                                        at::dtype(scalar_type(output.dtype)).device(device)));
    task.results.push_back(outputs.back().data_ptr());
  }
  if (device.is_cuda()) gpu::synchronize();  // The harness has a stream of its own.
  checked = candidate.runner->check(task);
  return outputs;
}

/// LibTorch would take any other byte for true in one op and for a number in the next.
void require_true_bools(const at::Tensor& output, const std::string& name) {
  if (output.scalar_type() != at::kBool) return;
  const at::Tensor neither = output.view(at::kByte).gt(1);
  if (!neither.any().item<bool>()) return;
  const auto count = neither.count_nonzero().item<std::int64_t>();
  throw Fault(Code::wrong_values,
              fmt::format("{} of {} elements of the bool output `{}` are neither 0 nor 1", count,
                          output.numel(), name));
}

void require_right(const judge::Verdict& verdict, std::string_view hint,
                   report::CaseResult& result) {
  if (!verdict.malformed.empty()) throw Fault(Code::malformed_output, verdict.malformed);
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    auto values = std::move(result.outputs[i].values);
    result.outputs[i] = verdict.outputs.at(i);
    result.outputs[i].values = std::move(values);
  }
  result.precision = verdict.precision;
  result.precision_allowed = verdict.allowed;
  result.error_kind = verdict.kind;
  if (verdict.passed()) return;
  throw Fault(Code::wrong_values, verdict.reason + std::string(hint));
}

/// What to add to the reason if the values are wrong.
std::string_view hint_for(const Candidate& candidate, const cases::Case& item,
                          const spec::Binding& binding, const Runner::Checked& checked) {
  if (candidate.kernel == "torch") return "; docs/judging.md lists where PyTorch is known to err";
  // A few outputs stay the same by chance.
  const bool kept = checked.ignored_values && element_count(binding.outputs.front().shape) > 16 &&
                    item.fill == cases::Fill::normal && item.values.empty();
  return kept ? "; other input values had given the same outputs: is a result kept between calls?"
              : "";
}

/// As `reshape` does, and no op that computes.
bool reference_gives_views(const Candidate& candidate, const spec::Binding& binding,
                           const Tensors& inputs) try {
  const Tensors own = with_mutated_copied(*candidate.op, inputs);
  for (const at::Tensor& output : candidate.reference->call(own, binding.call.params)) {
    for (const at::Tensor& input : own) {
      if (input.defined() && output.is_alias_of(input)) return true;
    }
  }
  return false;
} catch (const ref::Refused&) {
  return false;
}

void check_values(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                  const spec::Binding& binding, const Tensors& inputs, Wanted wanted,
                  report::CaseResult& result) {
  // The reference goes first: a kernel cannot be blamed for a call that it refuses.
  const judge::Expected expected(*candidate.reference, *candidate.op, binding,
                                 with_mutated_copied(*candidate.op, inputs));
  make_room_for_harness(machine, binding);
  Runner::Checked checked;
  const Tensors outputs = run_kernel(machine, candidate, binding, inputs, checked);
  result.path = checked.path;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    require_true_bools(outputs[i], binding.outputs[i].name);
    if (wanted.values) result.outputs[i].values = to_literals(outputs[i]);
  }
  require_right(expected.judge(outputs), hint_for(candidate, item, binding, checked), result);
  if (item.expect && !item.expect->error) {
    require_right(expected.judge(outputs, *item.expect), " by the case's `expect`", result);
  }
  if (!checked.alias.empty() && !reference_gives_views(candidate, binding, inputs)) {
    throw Fault(Code::aliased_output, checked.alias + ", where the reference gives a new tensor");
  }
}

/// LibTorch's own kernel on the same layout, or else the reason why there is none.
std::optional<gpu::Work> baseline_for(const Machine& machine, const Candidate& candidate,
                                      const spec::Binding& binding, const Tensors& inputs,
                                      std::string& why_not) {
  why_not =
      candidate.reference_is_libtorch ? machine.why_no_baseline : "the reference is not LibTorch's";
  if (!why_not.empty()) return std::nullopt;
  gpu::Work work{[&, own = with_mutated_copied(*candidate.op, inputs)] {
    static_cast<void>(candidate.reference->call(own, binding.call.params));
  }};
  try {
    work.call();
    return work;
  } catch (const ref::Refused& error) {
    why_not = fmt::format("LibTorch has no native kernel for this call: {}", error.what());
    return std::nullopt;
  }
}

void measure(const Machine& machine, const Candidate& candidate, const spec::Binding& binding,
             const Tensors& inputs, report::CaseResult& result) {
  cost::Expected expected{.flop_band = candidate.op->check.flop_band};
  for (const TensorDesc& output : binding.outputs) {
    expected.output_bytes += byte_count(output);
    expected.output_elements += element_count(output.shape);
  }
  gpu::StreamBytes floor{.written = expected.output_bytes};
  if (binding.predicted) {
    floor.read = std::max<std::int64_t>(0, binding.predicted->bytes - expected.output_bytes);
  } else {
    for (const TensorDesc& input : binding.call.inputs) floor.read += byte_count(input);
  }

  std::string why_no_baseline;
  const auto baseline = baseline_for(machine, candidate, binding, inputs, why_no_baseline);
  result.cost = gpu::measure(candidate.runner->subject(), baseline, floor,
                             harness::parse_level(machine.target.measure));
  if (!baseline) result.cost.why_no_baseline = why_no_baseline;
  if (!binding.predicted) return;
  expected.predicted = *binding.predicted;
  result.assessment = cost::assess(expected, result.cost, machine.device.ceilings);
}

}  // namespace

void examine(const Machine& machine, const Candidate& candidate, const cases::Case& item,
             const spec::Binding& binding, Wanted wanted, report::CaseResult& result) try {
  require_room_for(machine, candidate, binding);
  const Tensors inputs = laid_out_inputs(machine, *candidate.op, item);
  check_values(machine, candidate, item, binding, inputs, wanted, result);
  if (!machine.why_no_times.empty()) {
    result.cost = cost::not_measured(machine.why_no_times);
  } else if (wanted.measure) {
    measure(machine, candidate, binding, inputs, result);
  } else {
    result.cost = cost::not_measured("only declared workloads are measured");
  }
} catch (const Fault& fault) {
  if (fault.code() == Code::out_of_memory && is_large(binding)) throw OutOfMemory(fault.what());
  throw;
} catch (const ref::Refused& error) {
  throw Fault(
      Code::reference_disagrees,
      fmt::format("the spec accepts this call, but the reference does not: {}", error.what()));
} catch (const c10::OutOfMemoryError& error) {
  throw OutOfMemory(error.what_without_backtrace());
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
}

cases::Case write_out(const Machine& machine, const spec::OpSpec& op,
                      const ref::Reference& reference, cases::Case item,
                      const spec::Binding& binding) {
  const Tensors inputs = laid_out_inputs(machine, op, item);
  item.values.clear();
  for (const at::Tensor& input : inputs) {
    item.values.push_back(input.defined() ? to_literals(input) : Literal::List{});
  }
  const judge::Expected expected(reference, op, binding, inputs);
  item.expect.emplace();
  for (const at::Tensor& output : expected.outputs()) {
    item.expect->outputs.push_back({dtype_of(output), output.sizes().vec(), to_literals(output)});
  }
  return item;
}

}  // namespace poolcheck::check
