#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/call.hpp"
#include "harness/memory.hpp"

namespace poolcheck::harness {

/// Some elements of a tensor.
struct Elements {
  std::int64_t count = 0;
  std::int64_t first = 0;  ///< A position in memory.

  void add(std::int64_t position) { first = count++ == 0 ? position : first; }
  [[nodiscard]] std::string describe(const TensorDesc& tensor) const;
};

struct Difference {
  Elements changed;
  Elements poisoned_once;   ///< Changed, and left as the poison by at least one call.
  Elements poisoned_twice;  ///< Changed, and left as the poison by both.
};

/// What one call left in a tensor. An output had been filled with `poison`.
struct Written {
  const std::byte* data;
  unsigned char poison;
};

/// Slow, as it goes through host memory: it is for explaining a failure.
Difference compare(Memory& memory, const TensorDesc& tensor, const std::array<Written, 2>& calls);

}  // namespace poolcheck::harness
