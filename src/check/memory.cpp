#include "check/memory.hpp"

#include <algorithm>

#include "check/libtorch.hpp"
#include "gpu/device.hpp"
#include "harness/free_memory.hpp"
#include "harness/layout.hpp"
#include "judge/expected.hpp"

namespace poolcheck::check {
namespace {

/// Asking the system costs more than a case below this size does.
constexpr double kSmallBytes = 256 << 20;

struct Sizes {
  double stored = 0;   ///< The bytes of every tensor, gaps and offsets included.
  double written = 0;  ///< The bytes of the inputs that are kept as results too.
  double redrawn = 0;  ///< The bytes of inputs that are drawn contiguous, then laid out.
};

Sizes sizes_of(const spec::Binding& binding) {
  Sizes sizes;
  for (std::size_t i = 0; i < binding.call.inputs.size(); ++i) {
    const TensorDesc& input = binding.call.inputs[i];
    if (!input.present) continue;
    sizes.stored += static_cast<double>(harness::span_bytes(input)) +
                    static_cast<double>(input.storage_offset) * info(input.dtype).bytes;
    if (binding.written[i]) sizes.written += static_cast<double>(harness::span_bytes(input));
    if (!input.strides.empty()) sizes.redrawn += static_cast<double>(byte_count(input));
  }
  for (const TensorDesc& output : binding.outputs) {
    sizes.stored += static_cast<double>(byte_count(output));
  }
  return sizes;
}

double reference_bytes(const Machine& machine, const Candidate& candidate,
                       const spec::Binding& binding) {
  // Autograd and the tests of a random op need about what a function of the user's would.
  const ref::Reference stand_in(*candidate.op, ref::Function());
  return judge::working_bytes(candidate.reference ? *candidate.reference : stand_in, *candidate.op,
                              binding, machine.why_no_baseline.empty());
}

double free_gpu_bytes(const Machine& machine, double needed) {
  if (machine.why_no_baseline.empty() && static_cast<double>(gpu::free_bytes()) < needed) {
    release_libtorch_cache();
  }
  return static_cast<double>(gpu::free_bytes());
}

}  // namespace

void require_room_for(const Machine& machine, const Candidate& candidate,
                      const spec::Binding& binding) {
  if (is_small(binding)) return;
  const Sizes sizes = sizes_of(binding);
  const bool python = candidate.python != nullptr;
  const bool returns_outputs = python || candidate.kernel.kind == KernelKind::torch;
  // A backward pass has a gradient for each tensor.
  const double copies = candidate.backward ? 2 : 1;
  const double stored = copies * (sizes.stored + sizes.written);
  double host = python ? stored : 0;
  double device = 0;
  (machine.why_no_baseline.empty() ? device : host) +=
      stored + std::max(sizes.redrawn, copies * reference_bytes(machine, candidate, binding));
  (machine.target.gpu ? device : host) += stored * (returns_outputs ? 3 : 1);
  if (host > kSmallBytes) harness::require_room(host, harness::available_host_bytes(), "host");
  if (device > kSmallBytes) harness::require_room(device, free_gpu_bytes(machine, device), "GPU");
}

bool is_small(const spec::Binding& binding) {
  return sizes_of(binding).stored <= harness::kSmallCaseBytes;
}

bool is_large(const spec::Binding& binding) { return sizes_of(binding).stored > kSmallBytes; }

void make_room_for_harness(const Machine& machine, const spec::Binding& binding) {
  // Guarded copies, the streaming floor's buffers, and as much again for the kernel's scratch.
  const double needed = 4 * sizes_of(binding).stored;
  if (machine.target.gpu && needed > kSmallBytes) free_gpu_bytes(machine, needed);
}

}  // namespace poolcheck::check
