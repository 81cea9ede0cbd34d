// The rule for an op whose arithmetic poolcheck does not know: it measures the reference instead.

#include <ATen/ops/arange.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>

#include "judge/answer.hpp"

namespace poolcheck::judge {
namespace {

/// A right kernel may err this many times as much as LibTorch's float32 kernel.
constexpr double kMultiple = 4;
/// LibTorch may round luckily, so its error is taken to be at least this many roundings.
constexpr double kLeastRoundings = 2;
/// A larger relative error is a mishap at one element, and says nothing about the others.
constexpr double kLargestTypicalError = 0x1p-16;
/// One trial can miss by chance that a result is sensitive; four rarely do.
constexpr int kTrials = 4;
/// The trials' relative change: small enough to be linear, and far above float64's noise.
constexpr double kNudge = 0x1p-30;
/// exp is this sensitive at the end of float32's range. An elementwise op that seems more so is at
/// a step or a pole, or takes the sine of a huge angle, and LibTorch is exact even there.
constexpr double kLargestCondition = 104;
/// Fewer distinct results than this may all be close to the true ones by chance.
constexpr std::int64_t kFairSample = 512;
/// The relative error, in roundings, of a function that loses no digits to cancellation.
constexpr double kRoundingsWithoutCancellation = 32;
/// Past this many terms, a bound for roundings that all go the same way would pass nearly anything.
constexpr double kMostEqualTerms = 8192;

std::int64_t equal_neighbours(const at::Tensor& line) {
  return line.slice(0, 1).eq(line.slice(0, 0, -1)).count_nonzero().item<std::int64_t>();
}

/// Whether many neighbouring elements are equal, as they never are in noise.
bool repeats_values(const at::Tensor& input) {
  if (!input.defined() || !input.is_floating_point()) return false;
  return 16 * equal_neighbours(input.flatten().to(at::kFloat)) > input.numel();
}

/// LibTorch sums in a tree. A plain loop errs more: by about the root of the number of terms, and
/// by their number where they are equal and so round alike. Before the factor kMultiple.
double roundings_of_loop(double terms, bool equal_terms) {
  return std::max(std::sqrt(terms) / 2, equal_terms ? std::min(terms, kMostEqualTerms) / 8 : 0);
}

/// A few thousand of the elements, sorted.
at::Tensor sample_of(const at::Tensor& sizes) {
  const std::int64_t step = (sizes.numel() / 4096) | 1;
  return std::get<0>(sizes.flatten().slice(0, 0, sizes.numel(), step).sort());
}

at::Tensor typical(const at::Tensor& sizes) {
  const at::Tensor sample = sample_of(sizes);
  return sample[sample.numel() / 2];
}

/// Each floating element times 1 + kNudge * r, with r scrambled from its position: of either sign,
/// and from 1/2 to 1 in size. The first trial moves all upward, so that a mean's terms add up.
Tensors nudged(Tensors operands, int trial) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].defined() || !as_real(operands[i]).is_floating_point()) continue;
    const at::Tensor real = as_real(operands[i]);
    if (trial == 0) {
      real.mul_(real.sign() * kNudge + 1);
      continue;
    }
    const at::Tensor position = at::arange(real.numel(), real.options()).view(real.sizes());
    const at::Tensor noise = ((position + (1 + 0.37 * trial + 0.11 * i)).sin() * 43758.5453).frac();
    real.mul_((noise + noise.sign()) * (kNudge / 2) + 1);
  }
  return operands;
}

/// For each output, how far it moves for a relative change of 1 in the inputs. Terms that cancel
/// make this far larger than the output, and rounding errors with it.
Tensors sensitivities(const Problem& problem, const Answers& answers) {
  Tensors result(answers.size());
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensors moved = problem.call(nudged(problem.inputs_in(Dtype::float64), trial));
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const at::Tensor& value = answers[i].bands.front().value;
      if (!value.is_floating_point()) continue;
      const at::Tensor change = finite_part(as_real(moved[i]) - value).abs() / kNudge;
      result[i] = trial == 0 ? change : result[i].maximum(change);
    }
  }
  return result;
}

/// The most terms that one output is likely to be summed from: all that are reduced to it, or one
/// axis. A convolution sums over all that a later input holds for one channel.
double longest_sum(const Problem& problem, const at::Tensor& output) {
  std::int64_t longest = 1;
  for (const at::Tensor& input : problem.inputs) {
    if (!input.defined() || input.dim() == 0 || input.numel() == 0) continue;
    const bool is_filter =
        problem.reference.name().starts_with("conv") && &input != &problem.inputs.front();
    longest = std::max({longest, std::ranges::max(input.sizes()), input.numel() / output.numel(),
                        is_filter ? input.numel() / input.size(0) : 1});
  }
  return static_cast<double>(longest);
}

/// What an elementwise op's errors are relative to. If LibTorch keeps the digits of small results,
/// as in expm1, so must a kernel; if they cancel, as in gelu, errors follow the typical result or
/// operand.
at::Tensor pointwise_scale(const Problem& problem, const at::Tensor& size,
                           const at::Tensor& sensitivity, const at::Tensor& own_error) {
  const FloatFormat format = problem.arithmetic();
  const at::Tensor scale = size + sensitivity.minimum(size * kLargestCondition);
  const at::Tensor operand = finite_part(as_real(problem.inputs.front()).to(at::kDouble)).abs();
  const at::Tensor floor = typical(size).maximum(typical(operand)).clamp_max(1);
  const at::Tensor sample = sample_of(size);
  if (sample.numel() - equal_neighbours(sample) < kFairSample) return scale + floor;
  // An intermediate result may leave the range before the final one does.
  const double near_underflow = std::ldexp(1.0, format.min_exponent + format.digits);
  const at::Tensor cancels =
      own_error.gt(size * (kRoundingsWithoutCancellation * format.roundoff()) + near_underflow);
  return scale + at::where(cancels.any(), floor, near_underflow);
}

/// In 16 bits LibTorch rounds between the steps of some ops. A kernel may give the very same
/// answer.
void accept_native(const Problem& problem, Answers& answers) try {
  const Tensors native = problem.native();
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!at::isReducedFloatingType(native[i].scalar_type())) continue;
    const at::Tensor value = native[i].to(at::kFloat);
    answers[i].bands.push_back({value, {}, value.isfinite()});
  }
} catch (const ref::Refused&) {  // NOLINT(bugprone-empty-catch): it has no such kernel.
}

}  // namespace

Answers like_float32(const Problem& problem) {
  Answers answers = exact(problem);
  const auto needs_bound = [](const Answer& output) {
    return output.bands.front().value.is_floating_point() && output.bands.front().value.numel() > 0;
  };
  if (std::ranges::none_of(answers, needs_bound)) return answers;

  const FloatFormat format = problem.arithmetic();
  const Dtype precision =
      format.digits > std::numeric_limits<float>::digits ? Dtype::float64 : Dtype::float32;
  const Tensors native = problem.call(problem.inputs_in(precision), precision);
  const bool combines = !problem.reference.is_pointwise();
  const bool repeats = combines && std::ranges::any_of(problem.inputs, repeats_values);
  const Tensors sensitivity = sensitivities(problem, answers);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!needs_bound(answers[i])) continue;
    const at::Tensor value = answers[i].bands.front().value;
    const at::Tensor size = finite_part(value).abs();
    const at::Tensor rounded = as_real(native[i]);
    const at::Tensor own_error = finite_part(rounded - value).abs();

    at::Tensor scale = combines ? size + sensitivity[i] + typical(size + sensitivity[i])
                                : pointwise_scale(problem, size, sensitivity[i], own_error);
    scale += std::ldexp(1.0, format.min_exponent);
    const double roundings =
        kLeastRoundings + (combines ? roundings_of_loop(longest_sum(problem, value), repeats) : 0);
    const at::Tensor relative = own_error / scale;
    const at::Tensor worst = relative.masked_fill(relative.gt(kLargestTypicalError), 0).max();
    const at::Tensor error =
        (scale * worst.clamp_min(roundings * format.roundoff())).maximum(own_error);

    answers[i].bands.front().error = error * kMultiple;
    answers[i].bands.push_back({rounded});
    at::Tensor overflows = rounded.isfinite().logical_not().logical_and(value.isfinite());
    // A sum of squares that overflows shows as a result of zero.
    if (combines) overflows.logical_or_(rounded.eq(0).logical_and(relative.gt(0.125)));
    answers[i].allow_overflow(overflows, value);
  }
  // The user's own function is a formula, which nobody wrote for 16 bits.
  if (info(problem.dtype).bytes < 4 && !problem.reference.name().empty()) {
    accept_native(problem, answers);
  }
  return answers;
}

Answers attention(const Problem& problem) {
  Answers answers = like_float32(problem);
  Band& band = answers.front().bands.front();
  Tensors operands = problem.inputs_in(Dtype::float64);
  if (info(problem.dtype).bytes >= 4 || !band.error.defined()) return answers;
  // Each weight errs by a rounding, and so does their sum; the smallest vanish.
  const FloatFormat format = float_format(problem.dtype);
  at::Tensor& values = operands.at(2);
  values = finite_part(values).abs();
  band.error += finite_part(problem.call(operands).front()) * (2 * format.roundoff()) +
                values.sum(-2).max() * format.ulp(0);
  return answers;
}

}  // namespace poolcheck::judge
