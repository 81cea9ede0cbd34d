#pragma once

#include "kernels/common/tiling.hpp"
#include "kernels/window/window.hpp"

namespace poolcheck::kernels::window {

/// The constants of the separable kernel, and its layout of shared memory. Host and device.
///
/// A block makes a pass along the width, then along the height and the depth if the window has
/// them. In each, a thread takes runs of `tiling.tile[axis]` outputs.
struct SeparableConfig {
  Tiling tiling;
  Window<int> window;
  int reduction;
  int paired;  ///< Whether maxima of narrow elements are taken two at a time.
  int lanes;   ///< Neighbours along the fastest axis that a pass along another axis takes together.
  int value_bytes;  ///< Of a partial result between two passes,
  int label_bytes;  ///< and of its label, or 0.

  [[nodiscard]] PC_FN constexpr bool has_pass(int axis) const {
    return axis == width || window.kernel[axis] > 1 || window.stride[axis] > 1 ||
           tiling.in[axis] != tiling.out[axis];
  }

  /// The axis of the next pass, or `batch` after the last.
  [[nodiscard]] PC_FN constexpr int after(int axis) const {
    do --axis;
    while (axis != batch && !has_pass(axis));
    return axis;
  }

  /// The size of what the pass along an axis gives: outputs along that axis and the faster ones,
  /// and still inputs along the slower.
  [[nodiscard]] PC_FN constexpr Dims result_size(int along) const {
    Dims size = tiling.share();
    for (int axis = depth; axis < along; ++axis) {
      size[axis] = lesser(tiling.reach[axis], tiling.in[axis]);
    }
    return size;
  }

  /// The outputs of one run of that pass.
  [[nodiscard]] PC_FN constexpr Dims run_size(int along) const {
    Dims size{{1, 1, 1, 1, 1}};
    size[tiling.in[channel] == 1 ? width : channel] = lanes;
    size[along] = tiling.tile[along];
    return size;
  }

  [[nodiscard]] PC_FN constexpr Dims runs(int along) const {
    Dims count = result_size(along);
    for (int axis = batch; axis < axes; ++axis) count[axis] /= run_size(along)[axis];
    return count;
  }

  /// From a pass's values to its labels, in bytes.
  [[nodiscard]] PC_FN constexpr int labels_at(int along) const {
    return round_up(volume(result_size(along)) * value_bytes, 16);
  }

  /// Shared memory has two areas. The input is staged in area 0, and each pass writes to the area
  /// that it does not read. `bytes` is an element's size.
  [[nodiscard]] PC_FN constexpr int area_bytes(int area, int bytes) const {
    int most = area == 0 ? tiling.outputs_at(bytes) : 0;
    for (int axis = width, to = 1; axis != batch; axis = after(axis), to = 1 - to) {
      const int needed =
          after(axis) == batch
              ? tiling.shared_bytes(bytes, label_bytes != 0) - tiling.outputs_at(bytes)
              : labels_at(axis) + volume(result_size(axis)) * label_bytes;
      if (to == area) most = greater(most, round_up(needed, 16));
    }
    return most;
  }

  [[nodiscard]] PC_FN constexpr int shared_bytes(int bytes) const {
    return area_bytes(0, bytes) + area_bytes(1, bytes);
  }

  /// Where the pass along an axis writes.
  [[nodiscard]] PC_FN constexpr int written_at(int along, int bytes) const {
    bool second = true;
    for (int axis = width; axis != along; axis = after(axis)) second = !second;
    return second ? area_bytes(0, bytes) : 0;
  }

  [[nodiscard]] PC_FN constexpr int last_pass() const {
    return has_pass(depth) ? depth : has_pass(height) ? height : width;
  }
};

}  // namespace poolcheck::kernels::window
