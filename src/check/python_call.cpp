#include "check/python_call.hpp"

#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "harness/fault.hpp"
#include "ref/replay.hpp"

namespace poolcheck::check {
namespace {

/// Above this many elements, a reference is first traced on the floats' shapes alone.
constexpr std::int64_t kMostSentAtOnce = std::int64_t{1} << 18;

enum class Floats : std::uint8_t { values, shapes };

at::Tensor view_of(const SharedMemory& memory, const TensorDesc& tensor, std::size_t offset) {
  return at::from_blob(memory.at(offset), tensor.shape, scalar_type(tensor.dtype));
}

protocol::Arguments share(SharedMemory& memory, const spec::OpSpec& op, const Tensors& inputs,
                          const Params& params, Floats floats) {
  protocol::Arguments arguments{.call = {.op = op.name, .params = params}};
  memory.clear();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    TensorDesc& tensor = arguments.call.inputs.emplace_back();
    std::optional<protocol::Address>& source = arguments.sources.emplace_back();
    tensor = {.name = op.inputs.at(i).name, .present = inputs[i].defined()};
    if (!tensor.present) continue;
    tensor.dtype = dtype_of(inputs[i]);
    tensor.shape = inputs[i].sizes().vec();
    if (floats == Floats::values || !inputs[i].is_floating_point()) {
      source = memory.reserve(byte_count(tensor));
    }
  }
  memory.map();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto source = arguments.sources[i]) {
      view_of(memory, arguments.call.inputs[i], *source).copy_(inputs[i].detach());
    }
  }
  return arguments;
}

Tensors fetch(SharedMemory& memory, const protocol::Returned& returned, at::Device device) {
  memory.map(returned.bytes);
  Tensors tensors(returned.tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!returned.tensors[i].present) continue;
    const at::Tensor shared = view_of(memory, returned.tensors[i], returned.offsets.at(i));
    tensors[i] = shared.to(device, shared.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
  }
  return tensors;
}

template <class Request>
typename Request::Reply ask(PythonHost& python, const Request& request, std::string_view role) {
  try {
    return python.ask(request);
  } catch (const harness::Fault& fault) {
    if (fault.code() == Code::out_of_memory) throw OutOfMemory(fault.what());
    if (fault.code() == Code::reference_disagrees) throw ref::Refused(fault.what());
    throw harness::Fault(Code::reference_error, fmt::format("{} failed: {}", role, fault.what()));
  }
}

}  // namespace

Tensors call_python(PythonHost& python, const spec::OpSpec& op, const Tensors& inputs,
                    const Params& params, std::uint64_t seed, std::string_view role) {
  const auto present = std::ranges::find_if(inputs, &at::Tensor::defined);
  const protocol::Evaluate request{share(python.memory(), op, inputs, params, Floats::values),
                                   seed};
  return fetch(python.memory(), ask(python, request, role),
               present == inputs.end() ? at::kCPU : present->device());
}

ref::Trace trace_python(PythonHost& python, const spec::OpSpec& op, const Tensors& inputs,
                        const Params& params) {
  std::int64_t elements = 0;
  for (const at::Tensor& input : inputs) elements += input.defined() ? input.numel() : 0;
  const auto trace = [&](Floats floats) {
    return ask(python, protocol::Trace{share(python.memory(), op, inputs, params, floats)},
               "the reference");
  };
  protocol::Traced traced = trace(elements > kMostSentAtOnce ? Floats::shapes : Floats::values);
  if (traced.graph.is_null()) traced = trace(Floats::values);
  return ref::replay_of(op, traced.graph, fetch(python.memory(), traced.constants, at::kCPU));
}

}  // namespace poolcheck::check
