#include "judge/measured.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "judge/near_ties.hpp"

namespace poolcheck::judge {
namespace {

constexpr int kRuns = 12;
constexpr std::array kCheckpoints{2, 5, kRuns};
/// The chance that some element of a case passes the limit, for a kernel that errs just as the runs
/// do.
constexpr double kFalseAlarmRate = 1e-5;
/// Errors of one sigma give 1, and sigma from twelve runs adds a tenth.
constexpr double kRmsLimit = 1.25;
/// Where errors come from few roundings, their mean square varies from run to run. The limit on it
/// grows by this many of those standard deviations.
constexpr double kRmsDeviations = 10;
/// float32's errors depend on the library's functions, so their typical size is less well known.
constexpr double kFloat32RmsSlack = 3;
constexpr std::int64_t kSampleSize = 1 << 16;
/// A jump's effect on a sum is only sampled, so this many times the largest one seen is allowed.
constexpr double kSummedJumpSlack = 3;

/// Error over sigma follows Student's t with 12 degrees of freedom: P(|t| > x) < 673,600 / x^12.
double limit_for(double elements) {
  return std::pow(673'600 * std::max(elements, 1.0) / kFalseAlarmRate, 1.0 / kRuns);
}

at::Tensor sample_of(const at::Tensor& values) {
  return values.flatten().slice(0, 0, values.numel(), (values.numel() / kSampleSize) | 1).clone();
}

Tensors as_reals(Tensors results) {
  for (at::Tensor& result : results) result = as_real(result.detach());
  return results;
}

bool all_finite(const at::Tensor& values) {
  return !values.defined() || !as_real(values).is_floating_point() ||
         comparable(values).isfinite().all().item<bool>();
}

at::Tensor either(const at::Tensor& left, const at::Tensor& right) {
  return left.defined() ? left.logical_or(right) : right;
}

bool is_edge(const StepRecord& step) {
  return (step.ranking && step.ranking->any_tie_wins) ||
         std::ranges::any_of(step.edges,
                             [](const Edge& edge) { return edge.squared_errors.defined(); });
}

}  // namespace

MeasuredBound::MeasuredBound(Problem problem, const Formats& formats, double elements)
    : problem_(std::move(problem)), formats_(formats), limit_(limit_for(elements)) {
  problem_.reference =
      problem_.reference.fixed_to(problem_.inputs_in(Dtype::float64), problem_.params);
  centre_ = plain_ = as_reals(problem_.call(problem_.inputs_in(Dtype::float64)));
}

Rerun MeasuredBound::rerun() const {
  return [this, operands = problem_.inputs_in(Dtype::float64)] { return problem_.call(operands); };
}

Recording& MeasuredBound::recording() {
  if (recording_) return *recording_;
  recording_ = run_exactly(rerun(), formats_);
  recording_->results = as_reals(recording_->results);
  finite_inputs_ = std::ranges::all_of(problem_.inputs, all_finite);
  if (!spread_nan_.empty() || (finite_inputs_ && std::ranges::all_of(plain_, all_finite)))
    return *recording_;

  spread_nan_ = as_reals(run_spreading_nan(rerun()));
  // (a + b) * c and a * c + b * c are the same formula to a kernel's author.
  infinity_may_be_nan_ = !finite_inputs_ && recording_->steps.size() > 1;
  for (std::size_t i = 0; i < plain_.size(); ++i) {
    if (plain_[i].is_floating_point())
      centre_[i] = at::where(plain_[i].isfinite(), plain_[i], recording_->results[i]);
  }
  return *recording_;
}

bool MeasuredBound::adds_rounding(Precision level) {
  if (level == Precision::tf32 || level == Precision::mixed) return recording().rounds_products;
  return level != Precision::fp8 || recording().products > 0;
}

void MeasuredBound::add_range(Precision precision, Level& level) {
  const Recording& exact = recording();
  double limit = precision >= Precision::native ? formats_.narrow.max : formats_.wide.max;
  if (exact.products_before_exponential > 0) limit = std::min(limit, kLargestScore);
  if (exact.largest <= limit && exact.smallest >= formats_.wide.smallest_normal()) return;
  const Tensors limited = as_reals(run_within_range(rerun(), formats_, precision, exact));
  for (std::size_t i = 0; i < limited.size(); ++i) {
    const at::Tensor& value = exact.results[i];
    Spread& spread = level.results[i];
    if (!value.is_floating_point()) {
      spread.undefined = limited[i].ne(value);
      continue;
    }
    spread.undefined = limited[i].isfinite().logical_not_().logical_and_(value.isfinite());
    // What follows an overflow may overflow float64 too.
    if (exact.steps.size() > 1) {
      spread.undefined.logical_or_(finite_inputs_ ? limited[i].isnan()
                                                  : limited[i].isnan().logical_and_(value.isinf()));
    }
    spread.flushed = finite_part(limited[i] - value).abs_();
  }
}

void MeasuredBound::add_noisy_run(Precision precision, Level& level) {
  Recording& exact = recording();
  const Tensors noisy = as_reals(run_with_noise(rerun(), formats_, precision, exact, ++level.runs));
  for (std::size_t i = 0; i < noisy.size(); ++i) {
    if (!noisy[i].is_floating_point()) continue;
    Spread& spread = level.results[i];
    at::Tensor error = noisy[i].to(at::kDouble) - exact.results[i];
    if (!error.sum().isfinite().item<bool>()) {
      spread.undefined = either(
          spread.undefined, error.isfinite().logical_not_().logical_and_(centre_[i].isfinite()));
      error = finite_part(error);
    }
    spread.samples.push_back(sample_of(error));
    spread.squared_errors = spread.squared_errors.defined()
                                ? spread.squared_errors.addcmul_(error, error)
                                : error.square();
  }
}

void MeasuredBound::add_edges(Level& level) {
  const Recording& exact = recording();
  const double reach = limit_ / std::sqrt(kRuns);
  const bool ranks = std::ranges::any_of(
      exact.steps, [](const StepRecord& step) { return step.ranking && is_edge(step); });
  const bool combine = exact.sums_after_edge || std::ranges::count_if(exact.steps, is_edge) > 1;
  for (int pattern = 0; pattern < (combine ? 6 : 2); ++pattern) {
    const Tensors pushed = as_reals(run_with_pushed_edges(rerun(), exact, reach, pattern));
    for (std::size_t i = 0; i < pushed.size(); ++i) {
      Spread& spread = level.results[i];
      const at::Tensor value = centre_[i].to(at::kDouble);
      at::Tensor change = finite_part(pushed[i].to(at::kDouble) - exact.results[i].to(at::kDouble));
      if (exact.sums_after_edge && !ranks && pushed[i].is_floating_point())
        change *= kSummedJumpSlack;
      spread.low = (value + change).minimum(spread.low.defined() ? spread.low : value);
      spread.high = (value + change).maximum(spread.high.defined() ? spread.high : value);
    }
  }
  for (std::size_t i = 0; ranks && i < centre_.size(); ++i) {
    Spread& spread = level.results[i];
    if (const auto ties = near_ties(exact, reach, i)) {
      spread.also_right = ties->also_right;
      if (ties->reorder) level.reorder = ties->reorder;
      spread.low = spread.high = at::Tensor();
      continue;
    }
    // What follows from a choice in doubt may be anything: only one of the other choices was tried.
    const at::Tensor width = spread.high - spread.low;
    spread.undefined = either(spread.undefined, spread.squared_errors.defined()
                                                    ? width.gt(sigma(spread) * (4 * limit_))
                                                    : width.gt(0));
  }
}

bool MeasuredBound::refine(Precision precision) {
  Level& level = levels_[precision];
  if (level.runs == kRuns) return false;
  if (level.runs == 0) {
    level.results.resize(centre_.size());
    for (StepRecord& step : recording().steps) {
      for (Edge& edge : step.edges) edge.squared_errors = at::Tensor();
    }
    add_range(precision, level);
    for (std::size_t i = 0; i < plain_.size(); ++i) {
      if (spread_nan_.empty() || info(problem_.dtypes[i]).kind != DtypeKind::complex) continue;
      // Which parts of a complex number turn NaN depends on how it was multiplied.
      const at::Tensor spoiled = plain_[i].isfinite().logical_not_().any(-1, true);
      at::Tensor& undefined = level.results[i].undefined;
      undefined = either(undefined, spoiled.expand_as(plain_[i]).clone());
    }
  }
  const int goal = *std::ranges::upper_bound(kCheckpoints, level.runs);
  while (level.runs < goal) add_noisy_run(precision, level);
  if (std::ranges::none_of(recording().steps, is_edge)) return true;
  // An edge is pushed by all that its operand may err.
  while (level.runs < kRuns) add_noisy_run(precision, level);
  add_edges(level);
  return true;
}

at::Tensor MeasuredBound::sigma(const Spread& spread) const {
  const double least = formats_.wide.smallest_normal() / limit_;
  const at::Tensor root = (spread.squared_errors / kRuns).sqrt_();
  return root.add_(root.sign(), least);
}

Answers MeasuredBound::answers(Precision precision, std::optional<double> sigmas) const {
  Answers answers(centre_.size());
  const auto level = levels_.find(precision);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    Answer& answer = answers[i];
    answer.bands = {{centre_[i]}};
    if (!spread_nan_.empty()) {
      answer.bands.insert(answer.bands.end(), {{plain_[i]}, {spread_nan_[i]}});
      answer.may_overflow = spread_nan_[i].isnan();
      if (infinity_may_be_nan_ && centre_[i].is_floating_point())
        answer.bands.push_back({centre_[i] * 0, {}, centre_[i].isinf()});
    }
    if (level == levels_.end()) continue;
    const Spread& spread = level->second.results[i];
    answer.undefined = spread.undefined;
    answer.also_right = spread.also_right;
    answer.reorder = level->second.reorder;
    at::Tensor error;
    if (spread.squared_errors.defined()) error = sigma(spread) * sigmas.value_or(limit_);
    if (spread.flushed.defined()) error += spread.flushed;
    answer.bands.front().error = error;
    if (!spread.low.defined()) continue;
    const at::Tensor half = (spread.high - spread.low) / 2;
    answer.bands.push_back({spread.low + half, error.defined() ? half + error : half, half.gt(0)});
  }
  return answers;
}

std::vector<double> MeasuredBound::spread_over_limit(Precision precision,
                                                     const Tensors& actual) const {
  std::vector<double> ratios(centre_.size());
  const auto level = levels_.find(precision);
  for (std::size_t i = 0; level != levels_.end() && i < ratios.size(); ++i) {
    const Spread& spread = level->second.results[i];
    if (!spread.squared_errors.defined() || centre_[i].numel() == 0) continue;
    const at::Tensor value = centre_[i].to(at::kDouble);
    const at::Tensor best = rounded_to(value, problem_.dtypes[i]).to(at::kDouble) - value;
    const at::Tensor error = actual[i].to(value) - value;
    // The output's own rounding counts at its mean square, whatever it is for these values.
    const at::Tensor last_place = ulps_of(value, problem_.dtypes[i]);
    at::Tensor scale = sigma(spread) * (precision == Precision::float32 ? kFloat32RmsSlack : 1);
    if (spread.flushed.defined()) scale += spread.flushed;
    if (spread.low.defined()) scale += spread.high - spread.low;
    scale = scale.hypot(last_place / std::sqrt(12));
    at::Tensor squares =
        (error / scale).square_() - (best / scale).square_() + (last_place / scale).square_() / 12;
    at::Tensor counted = squares.isfinite();
    if (spread.undefined.defined()) counted.logical_and_(spread.undefined.logical_not());
    const auto count = counted.count_nonzero().item<double>();
    if (count == 0) continue;
    const double mean_square =
        squares.masked_fill_(counted.logical_not(), 0).sum().item<double>() / count;

    double limit = kRmsLimit * kRmsLimit;
    if (level->second.runs == kRuns) {
      const at::Tensor of_runs =
          (at::stack(spread.samples).abs_() + sample_of(last_place) / 2) / sample_of(scale);
      const at::Tensor in_sample = sample_of(counted);
      limit += kRmsDeviations *
               (finite_part(of_runs).square_() * in_sample).sum(1).std().item<double>() /
               std::max(in_sample.count_nonzero().item<double>(), 1.0);
    }
    ratios[i] = std::sqrt(std::max(mean_square, 0.0) / limit);
  }
  return ratios;
}

bool MeasuredBound::is_out_of_reach(Precision precision, const Tensors& actual) const {
  // Even from two runs, one error in a thousand is 30 sigmas.
  constexpr double kFarOff = 30;
  constexpr double kShareFarOff = 0.05;
  const auto level = levels_.find(precision);
  for (std::size_t i = 0; level != levels_.end() && i < centre_.size(); ++i) {
    const Spread& spread = level->second.results[i];
    if (!spread.squared_errors.defined()) continue;
    const at::Tensor value = sample_of(centre_[i]).to(at::kDouble);
    const at::Tensor excess =
        (sample_of(actual[i]).to(value) - value).abs_() - ulps_of(value, problem_.dtypes[i]) / 2;
    const at::Tensor far =
        excess.gt((sample_of(spread.squared_errors) / level->second.runs).sqrt_() * kFarOff);
    if (far.count_nonzero().item<double>() > std::max(kShareFarOff * value.numel(), 4.0))
      return true;
  }
  return false;
}

}  // namespace poolcheck::judge
