#pragma once

#include <poolcheck/kernel.h>

#include <atomic>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "cases/case.hpp"
#include "harness/frame.hpp"
#include "spec/bind.hpp"

namespace poolcheck::check {

/// An accepted call as a kernel's `prepare` gets it: with no data, stream or scratch memory.
std::unique_ptr<harness::Frame> frame_to_prepare(const spec::OpSpec& op,
                                                 const spec::Binding& binding,
                                                 std::optional<int> gpu);

/// Calls a kernel's `prepare` for each distinct call that the spec accepts, in order and on every
/// core, while the cases run. Destroying it waits only for the calls under way.
class Preparation {
 public:
  Preparation(pc_kernel prepare, const spec::OpSpec& op, const std::vector<cases::Case>& cases,
              std::optional<int> gpu);
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;
  ~Preparation() { next_ = frames_.size(); }

 private:
  void work(pc_kernel prepare);

  std::vector<std::unique_ptr<harness::Frame>> frames_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they end before what they use.
};

}  // namespace poolcheck::check
