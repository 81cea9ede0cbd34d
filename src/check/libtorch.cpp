#include "check/libtorch.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/headeronly/version.h>

#include <algorithm>
#include <utility>

#include "check/python_call.hpp"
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
    if (!outputs[i].present) continue;
    const at::Tensor output = wrap(outputs[i], call->outputs[i]);
    const at::Tensor& given = returned.at(i);
    if (!given.defined()) {
      throw harness::Fault(Code::malformed_output, "LibTorch gives no `" + outputs[i].name + "`");
    }
    if (given.sizes() != output.sizes() || given.scalar_type() != output.scalar_type()) {
      throw harness::Fault(Code::malformed_output,
                           fmt::format("LibTorch gives `{}` as {} {}, not {} {}", outputs[i].name,
                                       info(dtype_of(given)).name, given.sizes().vec(),
                                       info(outputs[i].dtype).name, outputs[i].shape));
    }
    if (given.const_data_ptr() != output.const_data_ptr()) output.copy_(given);
  }
}

}  // namespace

std::string libtorch_version() { return TORCH_VERSION; }

std::string start_libtorch_on(int gpu) {
  // By default a float32 convolution keeps 11 bits, which the kernel `torch` should not.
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

void set_libtorch_threads(int count) {
  static const int most = at::get_num_threads();
  const int wanted = count == 0 ? most : std::min(count, most);
  if (wanted != at::get_num_threads()) at::set_num_threads(wanted);
}

bool libtorch_has(const spec::OpSpec& op) {
  try {
    return !ref::Reference(op).name().empty();
  } catch (const ref::Unresolved&) {
    return false;
  }
}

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
      op, ref::Tracer([&op, &python](const Tensors& inputs, const Params& params) {
        return trace_python(python, op, inputs, params);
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
      *returned = reference->call_in_place(inputs, described.params);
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
