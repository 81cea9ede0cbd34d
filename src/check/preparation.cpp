#include "check/preparation.hpp"

#include <algorithm>

#include "base/cores.hpp"
#include "check/output_layout.hpp"

namespace poolcheck::check {
namespace {

/// Each compiler needs memory.
constexpr std::size_t kMostThreads = 32;

}  // namespace

std::unique_ptr<harness::Frame> frame_to_prepare(const spec::OpSpec& op,
                                                 const spec::Binding& binding,
                                                 std::optional<int> gpu) {
  return std::make_unique<harness::Frame>(binding.call, lay_out_outputs(op, binding),
                                          DLDevice{gpu ? kDLCUDA : kDLCPU, gpu.value_or(0)},
                                          nullptr, [](std::size_t) { return nullptr; });
}

Preparation::Preparation(pc_kernel prepare, const spec::OpSpec& op,
                         const std::vector<cases::Case>& cases, std::optional<int> gpu) {
  for (const cases::Case& item : cases) {
    const spec::Binding binding = spec::bind(op, item.call);
    if (binding.outcome != spec::Outcome::accepted) continue;
    if (std::ranges::count(frames_, binding.call, &harness::Frame::call) != 0) continue;
    frames_.push_back(frame_to_prepare(op, binding, gpu));
  }
  threads_.resize(std::min({frames_.size(), usable_cores(), kMostThreads}));
  for (std::jthread& thread : threads_) {
    thread = std::jthread(&Preparation::work, this, prepare);
  }
}

void Preparation::work(pc_kernel prepare) {
  for (std::size_t i = next_++; i < frames_.size(); i = next_++) {
    try {
      prepare(frames_[i]->get());
    } catch (const std::exception&) {
      continue;  // The case meets the same trouble when it runs, and reports it then.
    }
  }
}

}  // namespace poolcheck::check
