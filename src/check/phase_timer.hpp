#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>

namespace poolcheck::check {

/// Adds up the wall time of each phase of a case. A phase lasts until the next one is entered.
class PhaseTimer {
 public:
  void enter(const char* phase) {
    const Clock::time_point now = Clock::now();
    if (phase_ != nullptr) seconds_[phase_] += std::chrono::duration<double>(now - since_).count();
    phase_ = phase;
    since_ = now;
  }

  /// Ends the last phase, and starts afresh.
  std::map<std::string, double> take() {
    enter(nullptr);
    return std::exchange(seconds_, {});
  }

 private:
  using Clock = std::chrono::steady_clock;

  const char* phase_ = nullptr;
  Clock::time_point since_;
  std::map<std::string, double> seconds_;
};

}  // namespace poolcheck::check
