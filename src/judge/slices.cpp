#include "judge/slices.hpp"

#include <algorithm>

namespace poolcheck::judge {

Slice::Slice(std::vector<ops::IndependentAxis> axes) {
  for (ops::IndependentAxis& axis : axes) {
    const std::int64_t parts = axis.parts;
    ranges_.push_back({std::move(axis), 0, parts});
  }
}

at::Tensor Slice::Range::of(const at::Tensor& tensor, std::optional<std::int64_t> dim) const {
  if (!dim || length == axis.parts) return tensor;
  const std::int64_t part = tensor.size(*dim) / axis.parts;
  return tensor.narrow(*dim, start * part, length * part);
}

Tensors Slice::of_inputs(Tensors inputs) const {
  for (const Range& range : ranges_) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = range.of(inputs[i], range.axis.of_inputs[i]);
  }
  return inputs;
}

at::Tensor Slice::of_result(std::size_t result, at::Tensor whole) const {
  for (const Range& range : ranges_) whole = range.of(whole, range.axis.of_outputs[result]);
  return whole;
}

std::pair<Shape, Shape> Slice::box_in(std::size_t result, Shape whole) const {
  Shape start(whole.size());
  for (const Range& range : ranges_) {
    const std::int64_t dim = range.axis.of_outputs[result].value();
    const std::int64_t part = whole[dim] / range.axis.parts;
    start[dim] = range.start * part;
    whole[dim] = range.length * part;
  }
  return {start, whole};
}

std::vector<Slice> Slice::cut(double elements, double limit) const {
  const auto divisible =
      std::ranges::find_if(ranges_, [](const Range& range) { return range.length > 1; });
  if (elements <= limit || divisible == ranges_.end()) return {*this};
  std::vector<Slice> slices;
  Slice half = *this;
  Range& range = half.ranges_[divisible - ranges_.begin()];
  for (const std::int64_t length :
       {divisible->length / 2, divisible->length - divisible->length / 2}) {
    range.length = length;
    std::ranges::move(half.cut(elements / divisible->length * length, limit),
                      std::back_inserter(slices));
    range.start += length;
  }
  return slices;
}

}  // namespace poolcheck::judge
