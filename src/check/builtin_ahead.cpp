#include "check/builtin_ahead.hpp"

#include <bit>

#include "check/native.hpp"
#include "check/preparation.hpp"
#include "gpu/compile_queue.hpp"

namespace poolcheck::check {
namespace {

void prepare_call(pc_kernel prepare, const spec::OpSpec& op, const Call& call, int gpu) try {
  const spec::Binding binding = spec::bind(op, call);
  if (binding.outcome != spec::Outcome::accepted) return;
  const auto frame = frame_to_prepare(op, binding, gpu);
  // Nothing is read there, but the path depends on how an input is aligned.
  for (std::size_t i = 0; i < binding.call.inputs.size(); ++i) {
    const TensorDesc& input = binding.call.inputs[i];
    frame->set_data(i, std::bit_cast<void*>(input.storage_offset * info(input.dtype).bytes));
  }
  prepare(frame->get());
} catch (const std::exception&) {
  return;  // The case meets the same trouble when it runs, and reports it then.
}

}  // namespace

std::jthread queue_builtin_kernels(const spec::SpecSet& specs,
                                   std::vector<protocol::ComingCall> calls, int gpu,
                                   bool will_count) {
  const KernelName kernel{.kind = KernelKind::builtin};
  const pc_kernel prepare =
      NativeLibrary(build_native(kernel, {}, /*on_gpu=*/true)).find(kernel).prepare;
  return std::jthread([=, &specs, calls = std::move(calls)] {
    for (const auto& [call, measured] : calls) {
      gpu::expect_counting(measured && will_count);
      if (const spec::OpSpec* op = specs.find(call.op)) prepare_call(prepare, *op, call, gpu);
    }
  });
}

}  // namespace poolcheck::check
