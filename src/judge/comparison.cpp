#include "judge/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace poolcheck::judge {

at::Tensor comparable(const at::Tensor& tensor) {
  return at::isFloat8Type(tensor.scalar_type()) ? tensor.to(at::kFloat) : as_real(tensor);
}

Accepted::Accepted(const Answer& answer, Dtype dtype, at::Device device)
    : also_right_(answer.also_right) {
  const at::ScalarType type = c10::toRealValueType(scalar_type(dtype));
  const auto moved = [&](const at::Tensor& tensor) {
    return tensor.defined() ? tensor.to(device) : tensor;
  };
  const auto rounded = [&](const at::Tensor& tensor) { return comparable(moved(tensor.to(type))); };
  for (const Band& band : answer.bands) {
    Range& range =
        ranges_.emplace_back(Range{.value = rounded(band.value), .where = moved(band.where)});
    if (!band.error.defined()) continue;
    const at::Tensor error = finite_part(band.error);
    range.low = rounded(band.value - error);
    range.high = rounded(band.value + error);
  }
  may_overflow_ = moved(answer.may_overflow);
  undefined_ = moved(answer.undefined);
}

at::Tensor Accepted::holds(const Tensors& outputs, std::size_t own) const {
  const at::Tensor& actual = outputs[own];
  at::Tensor right = also_right_ ? also_right_(outputs).to(actual.device()) : at::Tensor();
  for (const Range& range : ranges_) {
    at::Tensor within = same(actual, range.value);
    if (range.low.defined()) {
      within.logical_or_(actual.ge(range.low).logical_and_(actual.le(range.high)));
    }
    if (range.where.defined()) within.logical_and_(range.where);
    right = right.defined() ? right.logical_or_(within) : within;
  }
  if (may_overflow_.defined()) {
    right.logical_or_(actual.isfinite().logical_not_().logical_and_(may_overflow_));
  }
  return undefined_.defined() ? right.logical_or_(undefined_) : right;
}

double Accepted::bound_at(std::int64_t position) const {
  const Range& range = ranges_.front();
  if (!range.low.defined()) return 0;
  double bound = 0;
  for (const at::Tensor& end : {range.low, range.high}) {
    const double gap = std::abs(end.flatten()[position].item<double>() -
                                range.value.flatten()[position].item<double>());
    if (std::isfinite(gap)) bound = std::max(bound, gap);
  }
  return bound;
}

at::Tensor Comparison::wrong(std::size_t output) const {
  at::Tensor right = accepted[output].holds(actual, output);
  // A file's value is rounded already, so both must meet the bound around the true one.
  if (!stated.empty()) {
    right.logical_and_(accepted[output].holds(stated, output));
    right.logical_or_(same(actual[output], stated[output]));
  }
  return right.logical_not_();
}

void Comparison::add_examples(std::size_t output, const Slice& slice,
                              std::vector<Mismatch>& examples) const {
  const at::Tensor places =
      wrong(output).flatten().nonzero().slice(0, 0, kExamples - std::ssize(examples));
  const at::Tensor expected =
      (stated.empty() ? accepted[output].value() : stated[output]).flatten();
  const at::Tensor found = actual[output].flatten();
  const at::IntArrayRef shape = actual[output].sizes();
  for (const Literal& place : to_literals(places)) {
    const std::int64_t position = *place.get<std::int64_t>();
    Shape index(shape.size());
    for (std::int64_t axis = std::ssize(shape) - 1, rest = position; axis >= 0; --axis) {
      index[axis] = rest % shape[axis] + (axis < std::ssize(slice.start) ? slice.start[axis] : 0);
      rest /= shape[axis];
    }
    examples.push_back({index, to_literals(expected[position]).front(),
                        to_literals(found[position]).front(), accepted[output].bound_at(position)});
  }
}

}  // namespace poolcheck::judge
