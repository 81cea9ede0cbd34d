#include "author/window_work.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <array>

#include "base/params.hpp"
#include "ops/api_name.hpp"

namespace poolcheck::author {
namespace {

/// A long axis is probed with combs of this period. As a prime, it gives each tap of a shorter
/// window a comb of its own, whatever the dilation.
constexpr std::int64_t kCombPeriod = 1021;
constexpr std::int64_t kLongestAxis = 1 << 16;

/// The per-axis params, each with the value that passes an axis of size 1 through.
constexpr auto kNeutral = std::to_array<std::pair<std::string_view, std::int64_t>>({
    {"kernel_size", 1},
    {"kernel_shape", 1},
    {"stride", 1},
    {"strides", 1},
    {"padding", 0},
    {"pads", 0},
    {"dilation", 1},
    {"dilations", 1},
    {"output_size", 1},
});

/// The same window along `axis`, and none along the others.
Params along(Params params, std::size_t axis, std::size_t axes) {
  std::erase_if(params, [](const Param& item) { return item.name == "divisor_override"; });
  for (auto& [name, value] : params) {
    const auto* neutral = std::ranges::find(kNeutral, name, [](auto& row) { return row.first; });
    const Literal::List given = items(value, 1);
    if (neutral == kNeutral.end() || given.empty()) continue;
    if (value.is_none() && name != "output_size") continue;
    Literal::List own(name == "pads" ? 2 * axes : axes, {neutral->second});
    for (std::size_t i = axis; i < own.size(); i += axes) own[i] = given[i % given.size()];
    value = {own};
  }
  return params;
}

struct AxisWork {
  std::int64_t outputs;
  std::int64_t taps;
};

std::optional<AxisWork> probe(const ref::Reference& reference, const Params& params,
                              std::int64_t size, std::size_t axis, std::size_t axes) {
  if (size == 0 || size > kLongestAxis) return std::nullopt;
  const std::int64_t period = std::min(size, kCombPeriod);
  Shape shape(2 + axes, 1);
  shape[2 + axis] = size;
  const Params own = along(params, axis, axes);
  const std::int64_t batch = std::max<std::int64_t>(1, kLongestAxis * 16 / size);
  at::Tensor reached;
  for (std::int64_t first = 0; first < period; first += batch) {
    shape[0] = std::min(batch, period - first);
    const at::Tensor combs = at::zeros(shape, at::kFloat);
    auto* cells = combs.mutable_data_ptr<float>();
    for (std::int64_t comb = 0; comb < shape[0]; ++comb) {
      for (std::int64_t i = first + comb; i < size; i += period) cells[comb * size + i] = 1;
    }
    const at::Tensor hits = reference.call({combs}, own).front().gt(0).sum(0);
    reached = first == 0 ? hits : reached + hits;
  }
  if (size > period && reached.eq(period).any().item<bool>()) return std::nullopt;
  return AxisWork{reached.numel(), reached.sum().item<std::int64_t>()};
}

}  // namespace

std::optional<WindowWork> count_window_work(const ref::Reference& reference, const Call& call) {
  const Shape& shape = call.inputs.front().shape;
  const bool general = call.param("kernel_shape") != nullptr;
  const std::size_t axes = general ? shape.size() - 2 : ops::pooled_axes(reference.name());
  if (axes == 0 || axes >= shape.size()) return std::nullopt;
  const std::size_t leading = shape.size() - axes;
  std::int64_t outputs = element_count(Shape(shape.begin(), shape.begin() + leading));
  WindowWork work{.in_bounds = outputs};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto line = probe(reference, call.params, shape[leading + axis], axis, axes);
    if (!line) return std::nullopt;
    outputs *= line->outputs;
    work.in_bounds *= line->taps;
  }
  const Literal& window = param(call.params, general ? "kernel_shape" : "kernel_size");
  if (!window.is_none()) work.whole_windows = outputs * product_over_axes(window, axes);
  return work;
}

}  // namespace poolcheck::author
