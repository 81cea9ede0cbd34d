// Builds calls of ops that pool, resize or broadcast from a description of each axis. The spec may
// refuse any of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cases/case.hpp"
#include "cases/space.hpp"

namespace poolcheck::cases {

/// One pooled axis. What the op has no param for is left out.
struct Window {
  static constexpr std::int64_t kNoStride = 0;

  std::int64_t size = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t pad = 0;
  std::int64_t dilation = 1;
  std::int64_t more_at_end = 0;  ///< Added to the end's padding, where the two can differ.
};

/// One resized axis: to `output`, or by `scale` if that is set.
struct Resize {
  static constexpr std::int64_t kNone = -2;

  std::int64_t size = 1;
  std::int64_t output = 1;
  double scale = 0;
};

/// Depth, height and width, with no number the same on two of them.
inline constexpr std::array<Window, 3> kUnlikeWindows = {
    {{7, 2, 1, 0, 3, 2}, {11, 4, 3, 2, 1, -1}, {13, 3, 2, 1, 2, 2}}};
inline constexpr std::array<Resize, 3> kUnevenBins = {{{5, 2}, {10, 4}, {13, 5}}};

template <class T, std::size_t Count>
std::span<const T> last(const std::array<T, Count>& items, std::size_t count) {
  return std::span<const T>(items).last(count);
}

/// The last `count` sizes, after 1s if there are too few.
Shape last(const Shape& sizes, std::size_t count);

Call windowed(const Space& space, const Shape& leading, std::span<const Window> axes);
Call resized(const Space& space, const Shape& leading, std::span<const Resize> axes);

/// The first input has one shape and all later inputs the other.
Call broadcast(const Space& space, const Shape& first, const Shape& later);

/// An ordinary call whose first input has this shape, or the nearest that the spec allows.
/// Pooled and resized axes come out about half as long.
Call shaped(const Space& space, const Shape& shape);

/// The runs of a mixed fill. In a batch of this size each has an item, and so meets every channel.
inline constexpr auto kMixedRuns = static_cast<std::int64_t>(Fill::mixed);

/// Rows and channels that leave a tail after any vector.
Shape odd_shape(const Space& space);
/// Rows and channels of whole vectors, which is what fast paths ask for.
Shape even_shape(const Space& space);
/// Rows and channels of whole 8-byte vectors of halves, but not of 16-byte ones.
Shape half_even_shape(const Space& space);

}  // namespace poolcheck::cases
