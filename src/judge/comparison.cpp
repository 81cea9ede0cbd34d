#include "judge/comparison.hpp"

#include <algorithm>

namespace poolcheck::judge {

Accepted::Accepted(const Answer& answer, Dtype dtype, at::Device device)
    : also_right_(answer.also_right), reorder_(answer.reorder) {
  const auto moved = [&](const at::Tensor& tensor) {
    return tensor.defined() ? tensor.to(device) : tensor;
  };
  const auto rounded = [&](const at::Tensor& tensor) { return moved(rounded_to(tensor, dtype)); };
  for (const Band& band : answer.bands) {
    Range& range =
        ranges_.emplace_back(Range{.value = rounded(band.value), .where = moved(band.where)});
    if (!band.error.defined()) continue;
    const at::Tensor error = finite_part(band.error);
    if (is_inexact(dtype)) {
      range.low = rounded(band.value - error);
      range.high = rounded(band.value + error);
    } else {
      const auto [least, most] = integer_range(dtype);
      range.value = ranges_.front().value;
      range.low = rounded((band.value - error).ceil_().clamp_min_(least));
      range.high = rounded((band.value + error).floor_().clamp_max_(most));
    }
  }
  may_overflow_ = moved(answer.may_overflow);
  undefined_ = moved(answer.undefined);
  if (at::isFloat8Type(scalar_type(dtype))) {
    // Past the largest number, hardware saturates, and PyTorch gives NaN or an infinity.
    const at::Tensor beyond =
        moved(comparable(answer.bands.front().value).abs().gt(float_format(dtype).max));
    may_overflow_ = may_overflow_.defined() ? may_overflow_.logical_or(beyond) : beyond;
  }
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

at::Tensor Accepted::bounds() const {
  const Range& range = ranges_.front();
  const at::Tensor value = range.value.to(at::kDouble);
  if (!range.low.defined()) return value.new_zeros(value.sizes());
  return finite_part(value - range.low).maximum(finite_part(range.high - value));
}

bool Accepted::pins_a_number() const {
  const at::Tensor pinned = value().isfinite();
  if (undefined_.defined()) pinned.logical_and_(undefined_.logical_not());
  return pinned.any().item<bool>();
}

Comparison::Comparison(std::vector<Accepted> all_accepted, const Tensors& given, Tensors all_stated)
    : accepted(std::move(all_accepted)),
      actual(accepted.front().in_order(given)),
      stated(std::move(all_stated)) {
  if (!stated.empty()) stated = accepted.front().in_order(stated);
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    at::Tensor right = accepted[i].holds(actual, i);
    // A file's value is rounded already, so both must meet the bound around the true one.
    if (!stated.empty()) {
      right.logical_and_(accepted[i].holds(stated, i));
      right.logical_or_(same(actual[i], stated[i]));
    }
    wrong.push_back(right.logical_not_());
    wrong_counts.push_back(wrong.back().count_nonzero().item<std::int64_t>());
  }
}

bool Comparison::passed() const {
  for (std::size_t i = 0; i < wrong.size(); ++i) {
    if (wrong_counts[i] > 0 || is_too_spread(i)) return false;
  }
  return true;
}

}  // namespace poolcheck::judge
