#include "check/kernel_call.hpp"

#include <ATen/ops/empty_strided.h>
#include <fmt/format.h>

#include <bit>

#include "base/errors.hpp"
#include "check/output_layout.hpp"
#include "gpu/device.hpp"
#include "harness/fault.hpp"
#include "harness/layout.hpp"

namespace poolcheck::check {
namespace {

using harness::Fault;

protocol::Address address_of(const at::Tensor& tensor) {
  return std::bit_cast<protocol::Address>(tensor.const_data_ptr());
}

/// With no place for any result.
protocol::Check request_for(const Machine& machine, const Problem& problem) {
  const spec::Binding& binding = problem.binding;
  protocol::Check request{.call = binding.call,
                          .outputs = lay_out_outputs(*problem.op, binding),
                          .upload = machine.target.gpu && reference_device(machine).is_cpu(),
                          .derive_decoy = problem.any_values,
                          .deterministic = problem.op->check.deterministic};
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    protocol::Buffer& buffer = request.buffers.emplace_back();
    if (!problem.inputs[i].defined()) continue;
    buffer.source = address_of(problem.inputs[i]);
    if (!problem.decoys.empty()) buffer.decoy = address_of(problem.decoys[i]);
    const TensorDesc& input = binding.call.inputs[i];
    if (binding.written.at(i) && harness::span_of(input) < element_count(input.shape)) {
      throw UsageError(fmt::format("`{}` is written, so its elements cannot overlap", input.name));
    }
    // Backward passes often save memory by writing over the tensors that they were given.
    buffer.written = binding.written[i] || problem.options.backward;
  }
  for (std::size_t i = 0; i < binding.outputs.size(); ++i) {
    protocol::Buffer& buffer = request.buffers.emplace_back();
    if (binding.outputs[i].present) buffer.alias_of = problem.op->outputs[i].alias_of;
  }
  return request;
}

/// LibTorch would take any other byte for true in one op and for a number in the next.
void require_true_bools(const at::Tensor& result, const std::string& name) {
  if (!result.defined() || result.scalar_type() != at::kBool) return;
  const at::Tensor neither = result.view(at::kByte).gt(1);
  if (!neither.any().item<bool>()) return;
  const auto count = neither.count_nonzero().item<std::int64_t>();
  throw Fault(Code::wrong_values,
              fmt::format("{} of {} elements of the bool output `{}` are neither 0 nor 1", count,
                          result.numel(), name));
}

}  // namespace

at::Device reference_device(const Machine& machine) {
  if (!machine.why_no_baseline.empty()) return at::kCPU;
  return {at::kCUDA, static_cast<c10::DeviceIndex>(*machine.target.gpu)};
}

void start_unjudged(const Machine& machine, PythonRunner& runner, const Problem& problem) {
  runner.host().ask(problem.options);
  protocol::Check request = request_for(machine, problem);
  // One call is enough.
  request.derive_decoy = request.deterministic = false;
  for (protocol::Buffer& buffer : request.buffers) buffer.decoy.reset();
  runner.check(request);
}

KernelCall::KernelCall(const Machine& machine, harness::Runner& runner, PythonRunner* python,
                       Problem problem, PhaseTimer& phases)
    : runner_(runner),
      problem_(std::move(problem)),
      phases_(phases),
      on_gpu_(reference_device(machine).is_cuda()),
      described_(results_of(problem_)),
      results_(described_.size()) {
  protocol::Check request = request_for(machine, problem_);
  const auto inputs = ref::inputs_of_results(*problem_.op);
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (!described_[i].present) continue;
    const TensorDesc& tensor = inputs[i] ? request.call.inputs[*inputs[i]] : request.outputs[i];
    results_[i] =
        at::empty_strided(tensor.shape, strides_of(tensor),
                          at::dtype(scalar_type(tensor.dtype)).device(reference_device(machine)));
    if (problem_.ignores(described_[i].name)) {
      results_[i].zero_();
    } else {
      request.buffers[inputs[i].value_or(problem_.inputs.size() + i)].result =
          address_of(results_[i]);
    }
  }
  if (on_gpu_) gpu::synchronize();  // The harness has a stream of its own.
  phases_.enter("kernel");
  if (python != nullptr) python->host().ask(problem_.options);
  checked_ = runner_.check(request);
  if (python != nullptr) observed_ = python->host().ask(protocol::Observe{});
}

void KernelCall::judge_results() {
  phases_.enter("judge");
  judge::Verdict verdict = judge_(results_);
  if (on_gpu_) gpu::synchronize();
  if (verdict_.outputs.empty() || !verdict.passed() || verdict.precision > verdict_.precision) {
    verdict_ = std::move(verdict);
  }
}

void KernelCall::require_right(std::string_view when) const {
  if (!verdict_.malformed.empty()) throw Fault(Code::malformed_output, verdict_.malformed);
  if (!verdict_.passed()) throw Fault(Code::wrong_values, verdict_.reason + std::string(when));
}

void KernelCall::verify(Judge judge) {
  judge_ = std::move(judge);
  judge_results();
  // Even a wrong call is repeated: an unwritten element or a stray read is the better explanation.
  const bool was_right = verdict_.passed();
  protocol::Repeated repeated;
  do {
    phases_.enter("kernel");
    repeated = runner_.repeat();
    if (repeated.changed && was_right) judge_results();
  } while (repeated.more && verdict_.passed());

  for (std::size_t i = 0; i < results_.size(); ++i) {
    require_true_bools(results_[i], described_[i].name);
  }
  require_right(was_right ? " (on a repeat)" : "");
  if (repeated.difference.empty()) return;
  throw Fault(Code::nondeterministic,
              repeated.changed ? repeated.difference +
                                     "; both were within the bound. If that is meant, as with "
                                     "atomics, add `deterministic: false` under `check:`"
                               : repeated.difference);
}

void KernelCall::judge_measured() {
  judge_results();
  if (!verdict_.passed()) {
    throw Fault(Code::wrong_when_timed,
                "in a measured call, " + verdict_.malformed + verdict_.reason);
  }
}

std::vector<cost::TimeSample> KernelCall::sample_times(int count) {
  // Where the bits may differ, each call is judged before the next one overwrites its results.
  const int batch = problem_.op->check.deterministic ? count : 1;
  std::vector<cost::TimeSample> samples;
  for (int taken = 0; taken < count; taken += batch) {
    phases_.enter("time");
    const protocol::Timed timed = runner_.time(batch);
    samples.insert(samples.end(), timed.samples.begin(), timed.samples.end());
    if (timed.changed) judge_measured();
  }
  phases_.enter("time");
  return samples;
}

cost::Counters KernelCall::read_counters() {
  phases_.enter("counters");
  protocol::Counted counted = runner_.count();
  if (counted.changed) judge_measured();
  return std::move(counted.counters);
}

}  // namespace poolcheck::check
