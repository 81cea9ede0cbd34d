#include "kernels/window/plan.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/window/shape.hpp"

namespace poolcheck::kernels::window {
namespace {

/// Empty if a place in the padded image could pass 32 bits.
std::optional<Window<int>> narrowed(const Window<i64>& wide, const Dense& sizes) {
  constexpr i64 limit = 1 << 30;
  Window<int> window{.count_padding = wide.count_padding != 0};
  double padded_cells = sizes.in[channel];
  for (int axis = batch; axis < axes; ++axis) {
    if (std::max({wide.kernel[axis], wide.stride[axis], wide.dilation[axis], wide.pad[axis]}) >
        1 << 24)
      return {};
    window.kernel[axis] = static_cast<int>(wide.kernel[axis]);
    window.stride[axis] = static_cast<int>(wide.stride[axis]);
    window.dilation[axis] = static_cast<int>(wide.dilation[axis]);
    window.pad[axis] = static_cast<int>(wide.pad[axis]);
  }
  for (const Axis axis : spatial) {
    padded_cells *= static_cast<double>(
        std::max(wide.reach(axis, sizes.out[axis]), sizes.in[axis] + wide.pad[axis]));
  }
  if (padded_cells > limit || std::abs(wide.fixed_divisor) > limit) return {};
  window.fixed_divisor = static_cast<int>(wide.fixed_divisor);
  return window;
}

/// Makes the divisor a constant where every window counts the same taps.
void settle_divisor(Shape& shape) {
  Window<int>& window = shape.window;
  if (shape.reduction != scaled_sum) window.fixed_divisor = 1;
  if (window.fixed_divisor != 0) return;
  const auto whole = [&](Axis axis) {
    const int in = shape.sizes.in[axis];
    return window.counted(axis, 0, in) == window.kernel[axis] &&
           window.counted(axis, shape.sizes.out[axis] - 1, in) == window.kernel[axis];
  };
  if (std::ranges::all_of(spatial, whole)) window.fixed_divisor = volume(window.kernel);
}

/// Joins the slower axes to the width while the window covers them whole: a longer row.
void join_whole_axes(Shape& shape) {
  Window<int>& window = shape.window;
  Dims& in = shape.sizes.in;
  const auto whole = [&](Axis axis) {
    return window.kernel[axis] == in[axis] && window.pad[axis] == 0 && window.dilation[axis] == 1 &&
           shape.sizes.out[axis] == 1;
  };
  for (const Axis axis : {height, depth}) {
    if (!whole(width) || !whole(axis)) return;
    window.kernel[width] = window.stride[width] = in[width] *= in[axis];
    window.kernel[axis] = window.stride[axis] = in[axis] = 1;
  }
}

/// Joins the slower axes to the width while the window leaves both as they are.
void join_idle_axes(Shape& shape) {
  auto& [in, out] = shape.sizes;
  const auto idle = [&](Axis axis) {
    return shape.window.kernel[axis] == 1 && shape.window.stride[axis] == 1 &&
           shape.sizes.in[axis] == shape.sizes.out[axis];
  };
  for (const Axis axis : {height, depth}) {
    if (!idle(width) || !idle(axis)) return;
    out[width] = in[width] *= in[axis];
    out[axis] = in[axis] = 1;
  }
}

std::optional<Launch> plan_window_team(const Shape& shape, const Target& target) {
  const Window<int>& window = shape.window;
  Dims taps = window.kernel;
  for (const Axis axis : spatial) {
    taps[axis] = std::min(taps[axis], ceil_div(shape.sizes.in[axis], window.dilation[axis]));
  }
  const int stride = shape.sizes.out[width] > 1 ? window.stride[width] : 0;
  const int grain = std::gcd(std::gcd(shape.sizes.in[width], window.kernel[width]),
                             std::gcd(stride, window.pad[width]));
  return plan_team(
      shape.element,
      {shape.sizes, taps, window.dilation, shape.reach(), grain, window.fixed_divisor,
       shape.reduction, spell("window::Window<int>", window), "kernels/window/window.hpp"},
      target);
}

/// Whether a thread should have outputs to itself: the window is small, or neighbours share most
/// of its taps.
bool suits_tiles(const Shape& shape) {
  const Window<int>& window = shape.window;
  const bool shares = shape.sizes.out[width] > 1 && window.stride[width] < window.kernel[width];
  if (!shape.sizes.planar() && window.dilation[width] > 1) return volume(window.kernel) <= 32;
  const bool shares_much = shape.sizes.planar() || shape.uses() > 4;
  return volume(window.kernel) <= (!shares ? 32 : shares_much ? 256 : 64);
}

/// Whether neighbours share so many taps that the axes should be reduced one at a time.
bool suits_separable(const Shape& shape) {
  const Window<int>& window = shape.window;
  const i64 uses = shape.uses();
  const Dims& in = shape.sizes.in;
  // Tiles load odd rows an element at a time, again for each slice.
  if (window.kernel[depth] > 1) return uses >= (shape.sizes.planar() && in[width] % 2 != 0 ? 3 : 4);
  if (!shape.sizes.planar()) return uses >= (shape.reduction == max_with_index ? 6 : 9);
  if (in[height] == 1) {
    const bool long_row =
        in[width] >= 512 && window.dilation[width] == 1 && element_count(in) >= 1 << 21;
    return uses >= 7 || (long_row && shape.slides(width));
  }
  // Tiles load odd rows of halves an element at a time.
  const bool odd_halves = shape.element.bytes == 2 && in[width] % 2 != 0 && in[width] <= 32;
  if (odd_halves && uses >= 3 && volume(window.kernel) >= 25) return true;
  // Wide elements fill a tile's registers sooner.
  return uses >= 16 || (shape.element.bytes >= 4 && uses >= (in[width] <= 32 ? 3 : 6) &&
                        volume(window.kernel) >= 25);
}

}  // namespace

std::optional<Launch> plan(const Element& element, const General& op, const Target& target) {
  const auto sizes = dense_sizes(op.images);
  if (!sizes || element.code == kDLBool) return {};
  const auto window = narrowed(op.geometry, *sizes);
  if (!window) return {};
  Shape shape{element, *sizes, *window, op.reduction};
  settle_divisor(shape);
  join_whole_axes(shape);
  join_idle_axes(shape);
  if (target.knob("separable", suits_separable(shape)) != 0) {
    if (auto launch = plan_separable(shape, target)) return launch;
  }
  if (target.knob("team", !suits_tiles(shape)) == 0) {
    if (auto launch = plan_tile(shape, target)) return launch;
  }
  return plan_window_team(shape, target);
}

}  // namespace poolcheck::kernels::window
