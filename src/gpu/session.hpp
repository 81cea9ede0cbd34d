// What CUPTI lets this process do.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace poolcheck::gpu {

/// The message of the Error that `step` throws, or nothing. A kernel's own fault is thrown on.
std::string failure_of(const std::function<void()>& step);

/// Whether launches can be traced, and their cubins seen. That takes no permission for counters.
bool can_see_code();

/// A reason is empty where that reading can be taken.
struct CounterAccess {
  std::string why_no_traffic;
  std::string why_no_arithmetic;
  std::int64_t idle_read = 0;  ///< Bytes read from DRAM around an empty kernel.
};

/// Tries the counters on first use.
const CounterAccess& counter_access();

}  // namespace poolcheck::gpu
