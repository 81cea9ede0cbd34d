#include "judge/slice_judge.hpp"

#include <ATen/TensorOperators.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace poolcheck::judge {
namespace {

/// Where errors are only too large on average, those past this many sigmas are the ones shown.
constexpr double kShownSigmas = 1.5;

void require_as_specified(const at::Tensor& value, const TensorDesc& result, Shape shape) {
  if (info(result.dtype).kind == DtypeKind::complex) shape.push_back(2);
  if (value.sizes() != shape) {
    throw ref::Refused(fmt::format("the reference gives {} the shape [{}], and the spec [{}]",
                                   result.name, fmt::join(value.sizes(), ", "),
                                   fmt::join(shape, ", ")));
  }
  if (value.is_floating_point() != is_inexact(result.dtype)) {
    throw ref::Refused(fmt::format("the reference does not give {} the dtype {}", result.name,
                                   info(result.dtype).name));
  }
}

void apply_tolerance(const spec::Tolerance& tolerance, Dtype dtype, Answer& answer) {
  if (!is_inexact(dtype)) {
    // Narrow integers are quantised values. Wider ones are indices and counts.
    if (info(dtype).kind == DtypeKind::integer && info(dtype).bytes <= 2 &&
        tolerance.absolute >= 1) {
      const at::Tensor value = answer.bands.front().value.to(at::kDouble);
      answer.bands.push_back({value, value.new_full({}, tolerance.absolute)});
    }
    return;
  }
  for (Band& band : answer.bands) {
    const at::Tensor error =
        comparable(band.value).to(at::kDouble).abs() * tolerance.relative + tolerance.absolute;
    band.error = band.where.defined() && band.error.defined() ? band.error.maximum(error) : error;
  }
}

}  // namespace

SliceJudge::SliceJudge(Problem problem, const Criteria& criteria, const Slice& slice,
                       at::Device device)
    : problem_(std::move(problem)), criteria_(criteria), device_(device) {
  const bool is_derived = criteria.description.rule != ops::Rule::measured;
  Answers answers = is_derived ? derived_answers(problem_) : measured().answers(Precision::float32);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const TensorDesc& result = criteria.result(i);
    require_as_specified(answers[i].bands.front().value, result,
                         slice.box_in(i, result.shape).second);
  }
  accepted_.emplace(Precision::float32, accepted_from(std::move(answers)));
}

MeasuredBound& SliceJudge::measured() {
  if (!measured_) measured_.emplace(problem_, criteria_.formats, criteria_.elements);
  return *measured_;
}

void SliceJudge::release() {
  if (measured_) measured_->release();
}

std::vector<Accepted> SliceJudge::accepted_from(Answers answers) const {
  std::vector<Accepted> accepted;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (criteria_.tolerance) apply_tolerance(*criteria_.tolerance, problem_.dtypes[i], answers[i]);
    if (criteria_.exact[i]) answers[i] = {.bands = {{answers[i].bands.front().value}}};
    accepted.emplace_back(answers[i], problem_.dtypes[i], device_);
  }
  return accepted;
}

Comparison SliceJudge::compare(Precision level, const Tensors& actual, const Tensors& stated,
                               bool may_stop) {
  if (level == Precision::float32 && criteria_.description.rule != ops::Rule::measured) {
    return {accepted_.at(level), actual, stated};
  }
  MeasuredBound& bound = measured();
  std::vector<Accepted>& accepted = accepted_[level];
  if (accepted.empty()) accepted = accepted_from(bound.answers(level));
  while (true) {
    Comparison comparison(accepted, actual, stated);
    if (comparison.passed() && !criteria_.tolerance)
      comparison.spreads = bound.spread_over_limit(level, comparison.actual);
    if (comparison.passed() || (may_stop && bound.is_out_of_reach(level, comparison.actual)))
      return comparison;
    if (!bound.refine(level)) {
      if (comparison.spreads.empty() || may_stop) return comparison;
      const Comparison shown(accepted_from(bound.answers(level, kShownSigmas)), actual, stated);
      for (std::size_t i = 0; i < accepted.size(); ++i) {
        if (!comparison.is_too_spread(i)) continue;
        comparison.accepted[i] = shown.accepted[i];
        comparison.wrong[i] = shown.wrong[i];
        comparison.wrong_counts[i] = shown.wrong_counts[i];
      }
      return comparison;
    }
    accepted = accepted_from(bound.answers(level));
  }
}

}  // namespace poolcheck::judge
