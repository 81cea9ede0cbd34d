// The rules for elementwise arithmetic and for sums. In the comments, u is the roundoff of float32.

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>

#include "judge/answer.hpp"
#include "judge/disagreements.hpp"

namespace poolcheck::judge {
namespace {

/// CUDA documents 4 for powf, the worst of these functions, and 2 for fast division.
constexpr double kFewUlps = 4;
/// A 16-bit result may be a product with a 16-bit reciprocal. bfloat16 has no more to spare.
constexpr double kFewNarrowUlps = 1;

/// Roundings of a sum beside its additions: a reciprocal and a product for each of up to 3 axes.
constexpr double kScalingRoundings = 6;

/// Whole numbers add up without error, in any order. An average is still allowed this many
/// roundings, for a kernel that scales each term before it adds it.
constexpr double kRoundingsOfExactSum = 1024;

/// The bound for n additions is reached only if all round the same way. Past this many, it would
/// pass nearly any value, so they count as independent errors: 8 times the root of n.
constexpr double kLongestBiasedSum = 8192;

}  // namespace

Answers integer_division(const Problem& problem) {
  Tensors operands = problem.inputs_in(Dtype::float64);
  const at::Tensor undefined =
      disarm_integer_division(problem.description.gives_quotient, operands);
  return {{.bands = {{problem.call(operands).front()}}, .undefined = undefined}};
}

Answers exact_or_native(const Problem& problem) {
  Answers answers = exact(problem);
  const auto also = [&](const Tensors& outputs) {
    for (std::size_t i = 0; i < answers.size(); ++i) answers[i].bands.push_back({outputs[i]});
  };
  also(problem.native());
  // LibTorch itself takes a 16-bit quotient in float32 where the divisor is a single number.
  if (info(problem.dtype).bytes < 4) {
    also(problem.call(problem.inputs_in(Dtype::float32), Dtype::float32));
  }
  return answers;
}

Answers only_native(const Problem& problem) { return {{.bands = {{problem.native().front()}}}}; }

Answers few_ulps(const Problem& problem) {
  Answers answers = exact(problem);
  Band& band = answers.front().bands.front();
  const double ulps = info(problem.dtype).bytes < 4 ? kFewNarrowUlps : kFewUlps;
  band.error = ulps_of(band.value, problem.dtype).mul_(ulps);
  // An exact zero has no last place to be wrong in.
  band.error.masked_fill_(band.value.eq(0), 0);
  return answers;
}

Answers scaled_sum(const Problem& problem) {
  const Tensors operands = problem.inputs_in(Dtype::float64);
  const FloatFormat format = problem.arithmetic();
  const at::Tensor value = problem.call(operands).front();
  const double alpha = std::abs(number(param(problem.params, "alpha")).value_or(1));
  if (alpha == 1) return {{.bands = {{value}}}};
  // alpha and the product are rounded once each, and then the sum.
  const at::Tensor product = operands[1].abs() * alpha;
  Answer result{
      .bands = {{value, (2 * product + value.abs()) * format.roundoff() + format.ulp(0)}}};
  result.allow_overflow(finite_part(product).gt(format.max), value);
  return {result};
}

Answers linear_blend(const Problem& problem) {
  const Tensors operands = problem.inputs_in(Dtype::float64);
  const FloatFormat format = problem.arithmetic();
  const at::Tensor value = problem.call(operands).front();
  const at::Tensor& start = operands[0];
  const at::Tensor& end = operands[1];
  const at::Tensor weight =
      operands.size() > 2
          ? operands[2]
          : at::scalar_tensor(number(param(problem.params, "weight")).value_or(0), value.options());
  // Each of a + w(b - a), b - (1 - w)(b - a) and (1 - w)a + wb rounds at most five times, and never
  // a number above this.
  const at::Tensor gain = weight.abs().maximum((1 - weight).abs());
  const at::Tensor largest = (start.abs() + end.abs()) * gain;
  const at::Tensor at_an_end = weight.eq(0).logical_or(weight.eq(1));
  const at::Tensor error =
      (largest * (5 * format.roundoff()) + 2 * format.ulp(0)).masked_fill_(at_an_end, 0);
  // With an infinite operand LibTorch gives NaN even at an end, where the operand itself is right.
  Answer result{.bands = {{value, error}, {at::where(weight.eq(0), start, end), {}, at_an_end}}};
  const at::Tensor difference = (end - start).abs();
  const at::Tensor widest = at::where(gain.gt(1), difference.maximum(largest), difference);
  result.allow_overflow(finite_part(widest).gt(format.max), value);
  return {result};
}

Answers window_sum(const Problem& problem) {
  const at::Tensor input = problem.inputs_in(Dtype::float64).front();
  const FloatFormat format = problem.arithmetic();
  const auto pooled = [&](const at::Tensor& terms) { return problem.call({terms}).front(); };
  const at::Tensor value = pooled(input);
  const ops::Sum window = problem.description.sum;

  // In any order, no partial sum exceeds all the positive terms, or all the negative ones. Each
  // addition errs by at most u times that.
  const at::Tensor finite = finite_part(input);
  const at::Tensor largest =
      pooled(finite.clamp_min(0)).abs().maximum(pooled(finite.clamp_max(0)).abs());
  const at::Tensor largest_sum = largest * window.divisor;
  const double additions =
      std::min(window.terms - 1, std::max(kLongestBiasedSum, 8 * std::sqrt(window.terms)));
  const double roundings = additions + kScalingRoundings;
  at::Tensor error = largest * (roundings * format.roundoff());
  const double exact_roundings = window.divisor == 1 ? 0 : kRoundingsOfExactSum;
  if (roundings > kRoundingsOfExactSum) {
    const at::Tensor adds_exactly =
        pooled(finite.frac().abs()).eq(0).logical_and(largest_sum.le(1 / format.roundoff()));
    error = at::where(adds_exactly, error * (exact_roundings / roundings), error);
  }
  Answer result{.bands = {{value, error + largest.sign() * (roundings * format.ulp(0))}}};
  result.allow_overflow(largest_sum.gt(format.max / (1 + roundings * format.roundoff())), value);
  return {result};
}

}  // namespace poolcheck::judge
