#include "check/libtorch.hpp"

#include <ATen/Context.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/headeronly/version.h>

#include <utility>

#include "base/errors.hpp"
#include "harness/fault.hpp"
#include "harness/frame.hpp"
#include "ref/reference.hpp"

namespace poolcheck::check {
namespace {

at::Tensor wrap(const TensorDesc& tensor, void* data, at::Device device) {
  if (!tensor.present) return {};
  return at::for_blob(data, tensor.shape)
      .strides(strides_of(tensor))
      .options(at::dtype(scalar_type(tensor.dtype)).device(device))
      .target_device(device)
      .make_tensor();
}

at::Tensor wrap(const TensorDesc& tensor, const DLTensor& placed) {
  const auto index = static_cast<c10::DeviceIndex>(placed.device.device_id);
  return wrap(
      tensor, placed.data,
      placed.device.device_type == kDLCPU ? at::Device(at::kCPU) : at::Device(at::kCUDA, index));
}

void copy_outputs(const pc_call* call, const Tensors& returned) {
  const std::vector<TensorDesc>& outputs = harness::Frame::of(call).outputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const at::Tensor output = wrap(outputs[i], call->outputs[i]);
    const at::Tensor& given = returned.at(i);
    if (given.sizes() != output.sizes() || given.scalar_type() != output.scalar_type()) {
      throw harness::Fault(Code::malformed_output,
                           fmt::format("LibTorch gives `{}` as {} {}, not {} {}", outputs[i].name,
                                       info(dtype_of(given)).name, given.sizes().vec(),
                                       info(outputs[i].dtype).name, outputs[i].shape));
    }
    output.copy_(given);
  }
}

Tensors evaluate(const spec::OpSpec& op, PythonHost& python, const Tensors& inputs,
                 const std::vector<Param>& params) {
  Call call{.op = op.name, .params = params};
  Tensors held;
  std::vector<const void*> sources;
  at::Device device = at::kCPU;
  for (const at::Tensor& input : inputs) {
    if (!input.defined()) {
      call.inputs.push_back({.present = false});
      sources.push_back(nullptr);
      continue;
    }
    device = input.device();
    call.inputs.push_back({.dtype = dtype_of(input), .shape = input.sizes().vec()});
    sources.push_back(held.emplace_back(input.contiguous().cpu()).data_ptr());
  }
  try {
    Tensors outputs;
    for (const auto& [tensor, data] : python.evaluate(call, sources)) {
      outputs.push_back(wrap(tensor, data, at::kCPU)
                            .to(device, scalar_type(tensor.dtype),
                                /*non_blocking=*/false, /*copy=*/true));
    }
    return outputs;
  } catch (const harness::Fault& fault) {
    if (fault.code() == Code::out_of_memory) throw OutOfMemory(fault.what());
    throw ref::Refused(fault.what());
  }
}

}  // namespace

std::string libtorch_version() { return TORCH_VERSION; }

std::string start_libtorch_on(int gpu) {
  // By default a float32 convolution keeps 11 bits, and bounds follow LibTorch's float32 error.
  at::globalContext().setAllowTF32CuDNN(false);
  try {
    at::ones({1}, at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(gpu))).cpu();
    return "";
  } catch (const c10::Error& error) {
    const std::string_view message = error.what_without_backtrace();
    return fmt::format("this LibTorch cannot use the GPU; build with a CUDA PyTorch ({})",
                       message.substr(0, std::min(message.find('\n'), message.find(". "))));
  }
}

void release_libtorch_cache() { c10::getDeviceAllocator(at::kCUDA)->emptyCache(); }

SharedReference libtorch_reference(const spec::OpSpec& op) {
  try {
    return std::make_shared<ref::Reference>(op);
  } catch (const ref::Unresolved& error) {
    throw std::runtime_error(fmt::format(
        "{}; for an op that LibTorch lacks, give --reference FILE.py:fn", error.what()));
  }
}

SharedReference python_reference(const spec::OpSpec& op, PythonHost& python) {
  return std::make_shared<ref::Reference>(
      op, ref::Function([&op, &python](const Tensors& inputs, const std::vector<Param>& params) {
        return evaluate(op, python, inputs, params);
      }));
}

harness::Kernel reference_as_kernel(SharedReference reference) {
  const auto returned = std::make_shared<Tensors>();
  const auto run = [returned, reference = std::move(reference)](const pc_call* call) {
    const Call& described = harness::Frame::of(call).call();
    Tensors inputs;
    for (std::size_t i = 0; i < described.inputs.size(); ++i) {
      inputs.push_back(wrap(described.inputs[i], call->inputs[i]));
    }
    try {
      *returned = reference->call(inputs, described.params);
      return PC_OK;
    } catch (const ref::Refused& error) {
      // The reference took this call in float64, so it is the native kernel that is missing.
      call->note(call, error.what());
      return PC_UNSUPPORTED;
    }
  };
  const auto collect = [returned](const pc_call* call) {
    copy_outputs(call, std::exchange(*returned, {}));
    return PC_OK;
  };
  return {run, collect};
}

}  // namespace poolcheck::check
