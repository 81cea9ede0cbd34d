#pragma once

// What the planners of the window kernels share.

#include "kernels/common/planning.hpp"
#include "kernels/window/window.hpp"

namespace poolcheck::kernels::window {

inline constexpr Axis spatial[] = {depth, height, width};

/// A problem in 32 bits.
struct Shape {
  Element element;
  Dense sizes;
  Window<int> window;
  Reduction reduction;

  /// Whether neighbouring windows along an axis cover some of the same cells.
  [[nodiscard]] bool overlaps(Axis axis) const {
    return sizes.out[axis] > 1 && window.reach(axis, 1) > window.stride[axis];
  }

  [[nodiscard]] bool slides(Axis axis) const { return overlaps(axis) && window.stride[axis] == 1; }

  /// How many windows an input is a tap of.
  [[nodiscard]] i64 uses() const {
    i64 count = volume(window.kernel);
    for (const Axis axis : spatial) count /= window.stride[axis];
    return count;
  }

  /// The cells along an axis that some neighbouring outputs may read.
  [[nodiscard]] std::function<i64(Axis, int)> reach() const {
    return [this](Axis axis, int outputs) {
      return i64{outputs - 1} * window.stride[axis] + window.reach(axis, 1);
    };
  }
};

// Each is empty if its kernel would need too many registers, or too much shared memory.
std::optional<Launch> plan_tile(const Shape& shape, const Target& target);
std::optional<Launch> plan_separable(const Shape& shape, const Target& target);

}  // namespace poolcheck::kernels::window
