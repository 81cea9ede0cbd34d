#include "check/preparation.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "check/output_layout.hpp"
#include "gpu/jit.hpp"
#include "spec/bind.hpp"

namespace poolcheck::check {
namespace {

/// A container may see hundreds of cores and have the use of few, and each compiler needs memory.
constexpr unsigned kMostThreads = 32;

}  // namespace

Preparation::Preparation(pc_kernel prepare, const spec::OpSpec& op,
                         const std::vector<cases::Case>& cases, std::optional<int> gpu,
                         bool will_count, Priority priority) {
  for (const cases::Case& item : cases) {
    const spec::Binding binding = spec::bind(op, item.call);
    if (binding.outcome != spec::Outcome::accepted) continue;
    if (std::ranges::count(frames_, binding.call, &harness::Frame::call) != 0) continue;
    frames_.emplace_back(binding.call, lay_out_outputs(op, binding),
                         DLDevice{gpu ? kDLCUDA : kDLCPU, gpu.value_or(0)}, nullptr,
                         [](std::size_t) { return nullptr; });
    counted_.push_back(item.workload && will_count);
  }
  threads_.resize(std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (std::jthread& thread : threads_) {
    thread = std::jthread(&Preparation::work, this, prepare, gpu.has_value(), priority);
  }
}

void Preparation::work(pc_kernel prepare, bool on_gpu, Priority priority) {
  // On Linux each thread has a priority of its own.
  if (priority == Priority::low) setpriority(PRIO_PROCESS, gettid(), PRIO_MAX - 1);
  for (std::size_t i = next_++; i < frames_.size(); i = next_++) {
    try {
      if (on_gpu) gpu::expect_counting(counted_[i]);
      prepare(frames_[i].get());
    } catch (const std::exception&) {
      continue;  // The case meets the same trouble when it runs, and reports it then.
    }
  }
}

}  // namespace poolcheck::check
