#include "judge/error_summary.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "judge/error_places.hpp"

namespace poolcheck::judge {
namespace {

constexpr std::int64_t kExamples = 5;
constexpr double kLargest = std::numeric_limits<double>::max();

double norm_of(const at::Tensor& values) {
  return std::min(at::linalg_vector_norm(values).item<double>(), kLargest);
}

}  // namespace

void ErrorSummary::add(const Comparison& comparison, const Slice& slice) {
  const at::Tensor& actual = comparison.actual[result_];
  const at::Tensor& expected = comparison.accepted[result_].value();
  if (actual.numel() == 0) return;
  if (is_inexact(tensor_.dtype)) {
    const at::Tensor value = finite_part(expected).to(at::kDouble);
    answer_norm_ = std::hypot(answer_norm_, norm_of(value));
    if (!actual.equal(expected)) {
      const at::Tensor error = finite_part(actual.to(at::kDouble) - expected).abs_();
      error_norm_ = std::hypot(error_norm_, norm_of(error));
      max_ulps_ = std::clamp(error.div_(ulps_of(value, tensor_.dtype)).max().item<double>(),
                             max_ulps_, kLargest);
    }
  }
  if (comparison.is_too_spread(result_)) spread_ = std::max(spread_, comparison.spreads[result_]);
  if (comparison.wrong_counts[result_] == 0) return;

  const at::Tensor& wrong = comparison.wrong[result_];
  wrong_ += comparison.wrong_counts[result_];
  non_finite_ += actual.isfinite()
                     .logical_and_(expected.isfinite())
                     .logical_not_()
                     .logical_and_(wrong)
                     .count_nonzero()
                     .item<std::int64_t>();
  add_examples(comparison, slice);
  if (!wrong_places_.defined()) wrong_places_ = wrong.new_zeros(tensor_.shape);
  // A complex element is a pair.
  slice.of_result(result_, wrong_places_)
      .copy_(wrong.dim() > wrong_places_.dim() ? wrong.any(-1) : wrong);
}

void ErrorSummary::add_examples(const Comparison& comparison, const Slice& slice) {
  const Accepted& accepted = comparison.accepted[result_];
  const at::Tensor expected =
      (comparison.stated.empty() ? accepted.value() : comparison.stated[result_]).flatten();
  const at::Tensor actual = comparison.actual[result_].flatten();
  const at::Tensor bounds = accepted.bounds().flatten();
  const at::Tensor value = expected.to(at::kDouble);
  const at::Tensor unit =
      is_inexact(tensor_.dtype) ? bounds.maximum(ulps_of(value, tensor_.dtype)) : bounds + 1;
  const at::Tensor scores =
      ((actual.to(at::kDouble) - value).abs_() / unit)
          .nan_to_num_(kLargest)
          .masked_fill_(comparison.wrong[result_].flatten().logical_not(), -1);

  const at::IntArrayRef shape = comparison.actual[result_].sizes();
  Shape start = slice.box_in(result_, tensor_.shape).first;
  start.resize(shape.size());
  for (std::int64_t found = 0; found < std::min(kExamples, comparison.wrong_counts[result_]);
       ++found) {
    const auto position = scores.argmax().item<std::int64_t>();
    Shape index = start;
    for (std::int64_t axis = std::ssize(shape) - 1, rest = position; axis >= 0; --axis) {
      index[axis] += rest % shape[axis];
      rest /= shape[axis];
    }
    worst_.push_back({scores[position].item<double>(),
                      {index, to_literals(expected[position]).front(),
                       to_literals(actual[position]).front(), bounds[position].item<double>()}});
    scores[position] = -1;
  }
  std::ranges::stable_sort(worst_, std::greater(),
                           [](const auto& example) { return example.first; });
  worst_.resize(std::min<std::size_t>(worst_.size(), kExamples));
}

double ErrorSummary::relative_error() const {
  return error_norm_ == 0 ? 0 : std::min(error_norm_ / answer_norm_, kLargest);
}

report::OutputResult ErrorSummary::figures() const {
  report::OutputResult output{.tensor = tensor_, .wrong_elements = wrong_};
  for (const auto& [score, example] : worst_) output.examples.push_back(example);
  if (is_inexact(tensor_.dtype) && element_count(tensor_.shape) > 0) {
    output.max_ulps = max_ulps_;
    // Further digits would only make recorded results differ.
    if (answer_norm_ > 0)
      output.relative_error =
          std::stod(fmt::format("{:.2e}", std::clamp(relative_error(), 0.0, 1e300)));
  }
  if (wrong_ > kExamples) {
    output.where = describe_places(wrong_places_);
    output.map = map_of(wrong_places_);
  }
  return output;
}

std::string ErrorSummary::finding() const {
  if (spread_ > 0) {
    return fmt::format(
        "the errors of `{}` are each small, but together {:.1f} times what rounding explains",
        tensor_.name, spread_);
  }
  if (wrong_ == 0) return "";
  std::string text = fmt::format("{} of {} elements of `{}` are wrong", wrong_,
                                 element_count(tensor_.shape), tensor_.name);
  if (has_non_finite()) text += fmt::format(", {} of them by NaN or an infinity", non_finite_);
  return text;
}

}  // namespace poolcheck::judge
