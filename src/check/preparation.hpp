#pragma once

#include <poolcheck/kernel.h>

#include <atomic>
#include <deque>
#include <optional>
#include <thread>
#include <vector>

#include "cases/case.hpp"
#include "harness/frame.hpp"
#include "spec/model.hpp"

namespace poolcheck::check {

/// Calls a kernel's `prepare` for each distinct call that the spec accepts, in order and on every
/// core, while the cases run. Destroying it waits only for the calls under way.
class Preparation {
 public:
  enum class Priority : std::uint8_t { normal, low };

  /// `will_count` says that the instructions of the declared cases will be counted.
  Preparation(pc_kernel prepare, const spec::OpSpec& op, const std::vector<cases::Case>& cases,
              std::optional<int> gpu, bool will_count, Priority priority = Priority::normal);
  Preparation(const Preparation&) = delete;
  Preparation& operator=(const Preparation&) = delete;
  ~Preparation() { next_ = frames_.size(); }

  /// Until every call has been prepared.
  void wait() { threads_.clear(); }

 private:
  void work(pc_kernel prepare, bool on_gpu, Priority priority);

  std::deque<harness::Frame> frames_;
  std::vector<bool> counted_;  ///< For each frame, whether its instructions will be counted.
  std::atomic<std::size_t> next_ = 0;
  std::vector<std::jthread> threads_;  ///< Last, so that they end before what they use.
};

}  // namespace poolcheck::check
