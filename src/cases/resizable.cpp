#include "cases/resizable.hpp"

#include <algorithm>
#include <utility>

#include "cases/layout.hpp"
#include "cases/solver/solver.hpp"
#include "cases/solver/trace.hpp"

namespace poolcheck::cases {
namespace {

/// Covers vector widths, tiles and group counts.
constexpr std::int64_t kMaxStep = 256;

void set(Call& call, const Tie& places, std::int64_t value) {
  for (const Place& place : places) apply(call, {place, integer(value)});
}

std::int64_t nearest(const Resizable::Size& size, std::int64_t wanted) {
  return size.step == 0 ? size.value : (wanted + size.step - 1) / size.step * size.step;
}

}  // namespace

Resizable::Resizable(const spec::OpSpec& op, Call call) : call_(std::move(call)) {
  const std::vector<Tie> ties = Trace(op, spec::bind(op, call_)).ties();
  for (std::size_t input = 0; input < call_.inputs.size(); ++input) {
    const Shape& shape = call_.inputs[input].shape;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const Place place = Place::of_input(input, axis);
      const Tie* tie = tie_with(ties, place);
      if (tie == nullptr || (input > 0 && tie->front() != place)) continue;
      Size size{*tie, shape[axis]};
      size.step = find_step(op, size);
      sizes_.push_back(std::move(size));
    }
  }
}

std::int64_t Resizable::find_step(const spec::OpSpec& op, const Size& size) const {
  const auto takes = [&](std::int64_t value) { return accepts(op, with_size(size, value)); };
  // Doubling keeps every rule about divisibility.
  if (!takes(2 * size.value)) return 0;
  for (std::int64_t step = 1; step < std::min(size.value, kMaxStep); ++step) {
    if (size.value % step == 0 && takes(size.value + step)) return step;
  }
  return std::max<std::int64_t>(size.value, 1);
}

Call Resizable::with_size(const Size& size, std::int64_t value) const {
  Call call = call_;
  set(call, size.places, value);
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    call.inputs[index].strides = strides_like(call_.inputs[index], call.inputs[index].shape);
  }
  return call;
}

Call Resizable::with_shape(Shape shape) const {
  Call call = call_;
  const Shape& old_shape = call_.inputs.front().shape;
  for (std::size_t index = sizes_.size(); index-- > 0;) {
    const Size& size = sizes_[index];
    const std::size_t from_right = old_shape.size() - index;
    if (index < old_shape.size() && from_right <= shape.size()) {
      std::int64_t& wanted = shape[shape.size() - from_right];
      wanted = nearest(size, wanted);
      set(call, size.places, wanted);
    } else {
      // Odd and unlike each other, so that a kernel cannot confuse two of them and pass.
      set(call, size.places, std::min(size.value, nearest(size, 2 * index + 1)));
    }
  }
  const Shape first = call.inputs.front().shape;
  for (TensorDesc& input : call.inputs) {
    if (shape.size() != first.size() && input.shape == first) input.shape = shape;
    input.strides.clear();
  }
  return call;
}

}  // namespace poolcheck::cases
