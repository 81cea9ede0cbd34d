// The entry points of libpoolcheck_kernels.so.

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "gpu/compile_queue.hpp"
#include "gpu/device.hpp"
#include "kernels/common/problem.hpp"

namespace poolcheck::kernels {
namespace {

bool aligned(const Tensors& tensors) {
  const auto address = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data); };
  const auto all = address(tensors.in[0]) | address(tensors.in[1]) | address(tensors.out[0]) |
                   address(tensors.out[1]);
  return all % 16 == 0;
}

Launch choose_path(const Problem& problem, const Tensors& tensors) {
  const gpu::DeviceInfo& device = gpu::current_device();
  if (device.architecture >= oldest_tuned_architecture && aligned(tensors)) {
    const Target target{device.multiprocessors, static_cast<i64>(device.l2_bytes),
                        device.architecture >= oldest_cluster_architecture};
    if (auto launch = problem.tuned(target)) return *std::move(launch);
  }
  return problem.general();
}

/// Keyed by the statement, so that a repeated call does not put its whole source together.
const gpu::Kernel& loaded(const Launch& launch) {
  static std::mutex mutex;
  static std::unordered_map<std::string, gpu::Kernel> kernels;
  const std::string key = launch.statement + std::to_string(launch.threads);
  const std::scoped_lock lock(mutex);
  if (const auto found = kernels.find(key); found != kernels.end()) return found->second;
  return kernels.try_emplace(key, source_of(launch), kernel_name(launch).c_str()).first->second;
}

void note(const pc_call& call, const char* text) {
  if (call.note != nullptr) call.note(&call, text);
}

bool is_empty(const pc_call& call) { return call.output_count > 0 && pc_numel(call.outputs) == 0; }
bool on_gpu(const pc_call& call) { return call.outputs->device.device_type == kDLCUDA; }

void run(const pc_call& call) {
  const auto problem = read_problem(call);
  const Tensors tensors = tensors_of(call);
  if (is_empty(call)) {
    note(call, "general");
  } else if (on_gpu(call)) {
    const Launch launch = choose_path(*problem, tensors);
    note(call, launch.path.c_str());
    start(loaded(launch), launch, tensors, call.stream);
  } else {
    note(call, "general");
    problem->run_on_host(tensors);
  }
}

void prepare(const pc_call& call) {
  const auto problem = read_problem(call);
  if (is_empty(call) || !on_gpu(call)) return;
  gpu::compile_ahead(source_of(choose_path(*problem, tensors_of(call))),
                     gpu::current_device().architecture);
}

pc_status guarded(void (*action)(const pc_call&), const pc_call& call) {
  try {
    action(call);
    return PC_OK;
  } catch (const Unsupported& error) {
    note(call, error.what());
    return PC_UNSUPPORTED;
  } catch (const std::exception& error) {
    note(call, error.what());
    return PC_FAILED;
  }
}

}  // namespace

PC_EXPORT pc_status poolcheck_kernel(const pc_call* call) { return guarded(run, *call); }
PC_EXPORT pc_status poolcheck_kernel_prepare(const pc_call* call) {
  return guarded(prepare, *call);
}

}  // namespace poolcheck::kernels
