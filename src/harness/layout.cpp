#include "harness/layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "base/errors.hpp"

namespace poolcheck::harness {
namespace {

struct Axis {
  std::int64_t size;
  std::int64_t stride;
};

/// The axes that move through memory, innermost first.
std::vector<Axis> moving_axes(const TensorDesc& tensor) {
  const Shape strides = strides_of(tensor);
  if (strides.size() != tensor.shape.size()) {
    throw UsageError(tensor.name + " needs one stride for each axis");
  }
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    if (strides[i] < 0) throw UsageError(tensor.name + " has a negative stride");
    if (tensor.shape[i] > 1 && strides[i] != 0) axes.push_back({tensor.shape[i], strides[i]});
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  return axes;
}

void mark(unsigned char* first, const Axis* axes, std::size_t rank, int repeat) {
  if (rank == 0) {
    std::fill_n(first, repeat, 1);
    return;
  }
  const Axis outer = axes[rank - 1];
  if (rank == 1 && outer.stride == 1) {
    std::fill_n(first, outer.size * repeat, 1);
    return;
  }
  for (std::int64_t i = 0; i < outer.size; ++i) {
    mark(first + i * outer.stride * repeat, axes, rank - 1, repeat);
  }
}

}  // namespace

std::int64_t span_of(const TensorDesc& tensor) {
  if (!tensor.present || element_count(tensor.shape) == 0) return 0;
  std::int64_t span = 1;
  for (const Axis& axis : moving_axes(tensor)) {
    if (__builtin_add_overflow(span, element_count({axis.size - 1, axis.stride}), &span)) {
      throw std::overflow_error("the tensor's size does not fit 64 bits");
    }
  }
  return span;
}

std::int64_t span_bytes(const TensorDesc& tensor) {
  return element_count({span_of(tensor), info(tensor.dtype).bytes});
}

bool is_gapless(const TensorDesc& tensor) {
  if (span_of(tensor) == 0) return true;
  std::int64_t covered = 1;
  for (const Axis& axis : moving_axes(tensor)) {
    if (axis.stride > covered) return false;
    covered += (axis.size - 1) * axis.stride;
  }
  return true;
}

std::vector<unsigned char> used_positions(const TensorDesc& tensor, int repeat) {
  std::vector<unsigned char> used(span_of(tensor) * repeat);
  const std::vector<Axis> axes = moving_axes(tensor);
  if (!used.empty()) mark(used.data(), axes.data(), axes.size(), repeat);
  return used;
}

Shape index_at(const TensorDesc& tensor, std::int64_t position) {
  const Shape strides = strides_of(tensor);
  std::vector<std::size_t> axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](std::size_t axis) { return strides[axis]; });
  Shape index(strides.size());
  for (const std::size_t axis : axes) {
    if (strides[axis] == 0 || tensor.shape[axis] < 2) continue;
    index[axis] = position / strides[axis];
    position %= strides[axis];
  }
  return index;
}

}  // namespace poolcheck::harness
