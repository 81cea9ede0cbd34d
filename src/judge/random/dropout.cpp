#include "judge/random/dropout.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/number_format.hpp"
#include "judge/random/mask_tests.hpp"

namespace poolcheck::judge {
namespace {

/// Counts the wrong elements, and describes the first few.
void report_wrong(const at::Tensor& wrong, const at::Tensor& expected, const at::Tensor& actual,
                  const at::Tensor& bound, report::OutputResult& output) {
  constexpr std::int64_t kShown = 5;
  const at::Tensor positions = wrong.flatten().nonzero().flatten();
  output.wrong_elements = positions.numel();
  for (std::int64_t i = 0; i < std::min(kShown, positions.numel()); ++i) {
    const auto position = positions[i].item<std::int64_t>();
    const auto value = [&](const at::Tensor& all) {
      return all.flatten()[position].item<double>();
    };
    Shape index = contiguous_strides(output.tensor.shape);
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = position / index[axis] % output.tensor.shape[axis];
    }
    output.examples.push_back({index, {value(expected)}, {value(actual)}, value(bound)});
  }
}

}  // namespace

Verdict Dropout::judge(const Tensors& actual) const {
  Verdict verdict;
  for (const TensorDesc& result : results) verdict.outputs.push_back({result});
  const TensorDesc& described = results[output];
  if (input.sizes() != actual[output].sizes() || !actual[output].is_floating_point() ||
      (mask && actual[*mask].defined() && actual[*mask].sizes() != input.sizes())) {
    verdict.malformed = "dropout needs a floating output, and a mask if any, of its input's shape";
    return verdict;
  }

  // The scale and the product may each be rounded to the output's dtype, and 1 - p to float32.
  const FloatFormat format = float_format(described.dtype);
  const double scale = p < 1 ? 1 / (1 - p) : 0;
  const double relative = 2 * format.roundoff() + 4 * (1 + scale) * 0x1p-24;
  const double smallest_normal = format.smallest_normal();
  const at::Tensor given = input.to(at::kDouble);
  const at::Tensor scaled = given * scale;
  const at::Tensor bound = scaled.abs() * relative + format.ulp(0) * (1 + scale);
  const at::Tensor values = actual[output].to(at::kDouble);
  const at::Tensor may_overflow = scaled.abs() + bound > format.max;
  const at::Tensor as_kept = ((values - scaled).abs() <= bound).logical_and(scaled.isfinite()) |
                             (may_overflow & (values * scaled.sign() >= format.max)) |
                             (values.isnan() & scaled.isnan());
  // A mask that is applied by multiplying turns an infinity into NaN.
  const at::Tensor as_dropped =
      (values == 0) | (values.isnan() & ~(given.isfinite() & ~may_overflow));

  const bool has_mask = mask && actual[*mask].defined();
  const auto kept_in = [&](const Tensors& all) {
    return all[has_mask ? *mask : output].to(at::kDouble) != 0;
  };
  // A small value may have been kept and still be flushed to zero.
  const at::Tensor tells = (given.abs() >= smallest_normal) & given.isfinite() & ~may_overflow;
  const at::Tensor kept = kept_in(actual);
  const at::Tensor right =
      has_mask ? (as_kept & kept) | (as_dropped & ~(kept & tells)) : as_kept | as_dropped;
  report_wrong(~right, has_mask ? scaled.where(kept, 0) : scaled, values, bound,
               verdict.outputs[output]);
  if (const std::int64_t count = verdict.outputs[output].wrong_elements; count > 0) {
    verdict.reason =
        fmt::format("{} of {} elements of `{}` are {} the input times 1 / (1 - p){}", count,
                    values.numel(), described.name, has_mask ? "not" : "neither 0 nor",
                    has_mask ? " where the mask keeps them, and 0 elsewhere" : "");
  } else {
    verdict.reason = test_mask(
        {kept, kept_in(with_other_seed), has_mask ? tells.new_ones(tells.sizes()) : tells}, 1 - p);
  }
  if (!verdict.passed()) verdict.kind = report::ErrorKind::wrong;
  return verdict;
}

}  // namespace poolcheck::judge
