#include "check/measure.hpp"

#include <ATen/ops/_unique.h>
#include <fmt/format.h>

#include "base/errors.hpp"
#include "check/case_inputs.hpp"
#include "cost/assess.hpp"
#include "cost/expected.hpp"
#include "harness/fault.hpp"
#include "ops/description.hpp"

namespace poolcheck::check {
namespace {

/// A sampler, or else the reason why there is none.
struct Baseline {
  gpu::Sampler sampler;
  std::string why_not;
};

/// LibTorch's own kernel, on the same layout.
Baseline libtorch_baseline(const ref::Reference& reference, const Problem& problem) {
  Tensors own = problem.inputs;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!own[i].defined() || !problem.op->inputs[i].mutated) continue;
    own[i] = lay_out(own[i].clone(), problem.binding.call.inputs[i]);
  }
  const auto call = [&reference, &problem, own] {
    static_cast<void>(reference.call_in_place(own, problem.binding.call.params));
  };
  const auto restore = [&problem, own] {
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!own[i].is_same(problem.inputs[i])) own[i].copy_(problem.inputs[i]);
    }
  };
  try {
    call();
    return {gpu::sampler_of({call, restore})};
  } catch (const ref::Refused& error) {
    return {.why_not =
                fmt::format("LibTorch has no native kernel for this call: {}", error.what())};
  } catch (const OutOfMemory& error) {
    return {.why_not = fmt::format("LibTorch's kernel ran out of memory: {}", error.what())};
  }
}

/// The reference, run eagerly on the GPU in the case's dtype.
Baseline python_baseline(const Machine& machine, PythonRunner& runner, const Problem& problem) {
  const auto in_words = [](const std::runtime_error& error) {
    const std::string_view reason = error.what();
    return fmt::format("the reference does not run eagerly on the GPU: {}",
                       reason.substr(0, reason.find('\n')));
  };
  try {
    start_unjudged(machine, runner, problem);
  } catch (const std::runtime_error& error) {
    runner.finish();
    return {.why_not = in_words(error)};
  }
  return {[&runner, in_words](int count) {
    try {
      return runner.time(count).samples;
    } catch (const harness::Fault& fault) {
      throw harness::Fault(Code::measurement_failed, in_words(fault));
    }
  }};
}

Baseline baseline_for(const Machine& machine, const Candidate& candidate, const Problem& problem) {
  if (candidate.python_baseline != nullptr) {
    return python_baseline(machine, *candidate.python_baseline, problem);
  }
  if (!candidate.why_no_python_baseline.empty())
    return {.why_not = candidate.why_no_python_baseline};
  if (!machine.why_no_baseline.empty()) return {.why_not = machine.why_no_baseline};
  return libtorch_baseline(*candidate.reference, problem);
}

cost::Expected expected_cost_of(const Problem& problem) {
  const spec::OpSpec& op = *problem.op;
  const spec::Binding& binding = problem.binding;
  const auto domains = ops::describe(op, binding).domains;
  std::vector<cost::Input> inputs;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    inputs.push_back({binding.call.inputs[i], binding.written[i]});
    if (problem.inputs[i].defined() && domains.at(i) &&
        domains[i]->kind == spec::ValueKind::index) {
      inputs.back().distinct_indices =
          std::get<0>(at::_unique(problem.inputs[i].flatten())).numel();
    }
  }
  std::vector<TensorDesc> outputs;
  for (std::size_t i = 0; i < binding.outputs.size(); ++i) {
    if (binding.outputs[i].present && !op.outputs[i].alias_of)
      outputs.push_back(binding.outputs[i]);
  }
  cost::Expected expected = cost::expected_cost(binding.predicted, inputs, outputs);
  expected.flop_band = op.check.flop_band;
  expected.arithmetic = cost::parse_arithmetic_kind(op.check.arithmetic);
  return expected;
}

}  // namespace

void measure(const Machine& machine, const Candidate& candidate, KernelCall& call,
             report::CaseResult& result) {
  const Problem& problem = call.problem();
  const cost::Expected expected = expected_cost_of(problem);
  const Baseline baseline = baseline_for(machine, candidate, problem);
  const gpu::Measurable kernel{[&](int count) { return call.sample_times(count); },
                               [&] { return call.read_counters(); }};
  result.cost = gpu::measure(kernel, baseline.sampler, expected, machine.target.level);
  if (!baseline.sampler) result.cost.why_no_baseline = baseline.why_not;
  if (problem.binding.predicted) {
    result.assessment = cost::assess(expected, result.cost, machine.device.ceilings);
  }
}

}  // namespace poolcheck::check
