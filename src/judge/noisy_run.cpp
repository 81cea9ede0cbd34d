// The run with rounding errors. Sizes of errors are standard deviations, in units of the roundoff.

#include <ATen/TensorOperators.h>
#include <ATen/ops/where.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "judge/answer.hpp"
#include "judge/emulation.hpp"

namespace poolcheck::judge {
namespace {

using ops::StepKind;

/// A reciprocal and a product.
constexpr double kDivisionError = 1.5;
/// CUDA documents 2 units of the last place, at worst, for most functions and their fast forms.
constexpr double kFunctionError = 1.5;
/// Roundings that all go one way add up, at about this share of one for each term: tensor cores cut
/// their sums off. A plain sum past kLongestBiased terms is taken to be made in parts.
constexpr double kBiasPerTerm = 1.0 / 64;
constexpr double kLongestBiased = 8192;
/// Hopper's fp8 tensor cores keep sums to about this, and add this many terms at once.
constexpr double kFp8SumRoundoff = 0x1p-14;
constexpr double kFp8TermsAtOnce = 32;
/// With atomics, about this many partial sums are added in the result's dtype, at most.
constexpr double kAtomicPartsOfProduct = 8;
constexpr double kAtomicPartsOfSum = 64;
/// Each part of a split product is rounded once. The parts' squares add up to the same for any
/// number.
constexpr double kSplitError = 1.0 / 3;
/// A kink passes an operand's error on where it lies within this many such errors of the edge.
constexpr double kKinkReach = 16;

constexpr FloatFormat kTf32{11, -126, 0x1p128};

at::Tensor typical_size(const at::Tensor& sizes) {
  const std::int64_t stride = (sizes.numel() / 4096) | 1;
  return sizes.flatten().slice(0, 0, sizes.numel(), stride).median();
}

class NoisyRun final : public Interceptor {
 public:
  NoisyRun(const Formats& formats, Precision level, Recording& recording, std::uint64_t seed)
      : formats_(formats),
        level_(level),
        recording_(recording),
        errors_(seed),
        roundoff_(formats.wide.roundoff()) {}

 private:
  at::Tensor rescaled(const at::Tensor& values) override {
    return altered(values, [&](const at::Tensor& data) { add_relative_error(data, 1); });
  }

  c10::Stack carry_out(const Step& step) override {
    StepRecord& record = recording_.steps.at(next_++);
    if (!computes(record.kind)) return step.call(step.arguments);
    if (record.kind == StepKind::unknown) return unknown_step(step);

    const at::Tensor drift = drift_of_statistic(step, record);
    c10::Stack returned = record.edges.empty()
                              ? call_skipping_zeros(step, record, arguments_for(step, record))
                              : step_at_edge(step, record);
    const Tensors results = data_of(returned);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!is_float64(results[i]) || record.kind == StepKind::ranking) continue;
      if (i < record.sum_scales.size()) add_sum_error(step, record, i, results[i]);
      if (drift.defined()) results[i].addcmul_(drift, errors_.noise(results[i]));
      // Alone, such a function is the whole op, and its small results must keep their digits.
      if (record.kind == StepKind::absolute && recording_.steps.size() > 1) {
        results[i].add_(errors_.noise(results[i]), kFunctionError * roundoff_);
      }
      if (!record.fits_wide) add_relative_error(results[i], size_of_error(record.kind));
      if (!record.fits_narrow) narrow(results[i], step.is_inside_fused_op && record.stays_in_range);
    }
    return returned;
  }

  /// One error of a row's mean cancels out of its variance, and out of autograd's gradient. It does
  /// not out of a running mean's, or of the gradient's usual formula. So each element also errs by
  /// itself.
  at::Tensor drift_of_statistic(const Step& step, const StepRecord& record) const {
    if (!record.statistic.defined()) return {};
    at::Tensor error = finite_part(step.operands().back() - record.statistic);
    if (!error.any().item<bool>()) return {};
    if (step.arguments.front().toTensor().requires_grad()) return error;
    return finite_part(record.statistic).mul_(error.ne(0)).mul_(roundoff_);
  }

  static double size_of_error(StepKind kind) {
    if (kind == StepKind::divide) return kDivisionError;
    const bool is_function =
        kind == StepKind::function || kind == StepKind::exponential || kind == StepKind::absolute;
    return is_function ? kFunctionError : 1;
  }

  void add_relative_error(const at::Tensor& values, double size) {
    errors_.add_relative(values, size * roundoff_);
  }

  void narrow(const at::Tensor& values, bool keeps_range = false) {
    if (level_ < Precision::native) return;
    FloatFormat format = formats_.narrow;
    if (keeps_range) format.min_exponent = formats_.wide.min_exponent;
    errors_.round(values, format);
  }

  /// A copy that `change` has altered, through which gradients flow with no further step.
  template <class Change>
  static at::Tensor altered(const at::Tensor& values, Change change) {
    at::Tensor copy = values.clone();
    change(copy.variable_data());
    return copy;
  }

  c10::Stack arguments_for(const Step& step, const StepRecord& record) {
    return step.with([&](const at::Tensor& x, std::size_t place) {
      if (step.writes(place) || x.unsafeGetTensorImpl()->is_wrapped_number()) return x;
      if (record.kind == StepKind::exponential) return rescaled(x);
      if (const auto& gradient = record.weights_gradient;
          gradient && gradient->first == place && level_ >= Precision::mixed) {
        return altered(x, [&](const at::Tensor& data) {
          data.addcmul_(gradient->second, errors_.noise(x), formats_.narrow.roundoff() / 2);
        });
      }
      if (record.kind != StepKind::product || level_ == Precision::float32) return x;
      const bool is_tf32 = level_ == Precision::tf32;
      const FloatFormat& format = is_tf32 ? kTf32 : formats_.narrow;
      if (record.operand_digits[place] <= format.digits) return x;
      using Mode = RoundingErrors::Mode;
      return altered(x, [&](const at::Tensor& data) {
        errors_.round(data, format, is_tf32 ? Mode::toward_zero : Mode::nearest);
      });
    });
  }

  void add_sum_error(const Step& step, const StepRecord& record, std::size_t i,
                     const at::Tensor& sum) {
    const bool is_product = record.kind == StepKind::product;
    const at::Tensor& terms = record.sum_terms[i];
    at::Tensor size =
        (terms.sqrt() / 2 + (is_product ? terms : terms.clamp_max(kLongestBiased)) * kBiasPerTerm) *
        roundoff_;
    if (is_product && level_ == Precision::fp8) {
      const at::Tensor additions = (terms / kFp8TermsAtOnce).clamp_min(1);
      // Each term of one addition is cut off by itself, at the largest one's last place.
      const at::Tensor aligned = terms.clamp_max(kFp8TermsAtOnce).sqrt() / 2;
      size = size + (aligned + additions.sqrt() + additions / 8) * kFp8SumRoundoff;
    }
    if (level_ >= Precision::native && is_split(record, recording_)) {
      size = size + formats_.narrow.roundoff() * kSplitError;
    }
    if (level_ >= Precision::native && adds_atomically(step, formats_)) {
      const at::Tensor parts =
          terms.clamp_max(is_product ? kAtomicPartsOfProduct : kAtomicPartsOfSum);
      size = size + parts.sqrt() * (formats_.narrow.roundoff() / 4);
    }
    if (size.dim() == 0) return errors_.add_scaled(sum, record.sum_scales[i], size.item<double>());
    sum.addcmul_(record.sum_scales[i], errors_.noise(sum) * size);
  }

  /// The step's results with each edge's operand at `exact + share * error`.
  static Tensors with_error_times(const Step& step, const StepRecord& record, const Tensors& errors,
                                  double share) {
    const c10::NoGradGuard no_grad;
    c10::Stack arguments = step.with([&](const at::Tensor& x, std::size_t place) {
      if (!errors[place].defined()) return step.writes(place) ? x.clone() : x;
      return record.edges[place].exact.add(errors[place], share);
    });
    // A cast may write to integers.
    if (step.writes(0)) arguments.front() = arguments.front().toTensor().clone();
    return data_of(step.call(arguments));
  }

  /// Unlike their indices, ranked values do not jump. Each errs as the one that the exact run chose
  /// does, or by more where a less certain neighbour takes its place.
  static at::Tensor ranked_values(const Step& step, const StepRecord& record,
                                  const at::Tensor& error) {
    const Ranking& ranking = *record.ranking;
    const at::Tensor exact = record.edges.front().exact.gather(ranking.dim, ranking.indices);
    const at::Tensor own_error = error.gather(ranking.dim, ranking.indices);
    if (ranking.any_order) return exact + own_error;
    const c10::NoGradGuard no_grad;
    const at::Tensor change =
        finite_part(data_of(step.call(step.arguments)).front().reshape(exact.sizes()) - exact);
    return exact + at::where(change.abs().gt(own_error.abs()), change, own_error);
  }

  c10::Stack step_at_edge(const Step& step, StepRecord& record) {
    Tensors errors(record.edges.size());
    for (std::size_t place = 0; place < errors.size(); ++place) {
      Edge& edge = record.edges[place];
      if (!edge.exact.defined()) continue;
      const at::Tensor error =
          finite_part(step.arguments[place].toTensor().variable_data().reshape(edge.exact.sizes()) -
                      edge.exact);
      if (!error.any().item<bool>()) continue;
      errors[place] = error;
      if (record.kind == StepKind::kink || record.kind == StepKind::equality) continue;
      edge.squared_errors = edge.squared_errors.defined()
                                ? edge.squared_errors.addcmul_(error, error)
                                : error.square();
    }
    if (std::ranges::none_of(errors, &at::Tensor::defined)) return step.call(step.arguments);

    Tensors settled;
    if (record.ranking) {
      settled = {record.ranking->indices};
      if (step.op.schema().returns().size() == 2)
        settled.insert(settled.begin(), ranked_values(step, record, errors.front()));
    } else {
      settled = with_error_times(step, record, errors, 0);
    }
    if (record.kind == StepKind::kink) {
      const at::Tensor up =
          finite_part(with_error_times(step, record, errors, kKinkReach).front() - settled.front());
      const at::Tensor down = finite_part(
          settled.front() - with_error_times(step, record, errors, -kKinkReach).front());
      settled.front().add_(at::where(up.abs().gt(down.abs()), up, down), 1 / kKinkReach);
    }
    c10::Stack returned = step.call(step.arguments);
    const Tensors results = data_of(returned);
    for (std::size_t i = 0; i < results.size(); ++i)
      results[i].copy_(settled.at(i).reshape(results[i].sizes()));
    return returned;
  }

  /// An op whose steps are hidden errs as if its operands did, and by a share of what it sums.
  c10::Stack unknown_step(const Step& step) {
    const bool is_pointwise = step.op.hasTag(at::Tag::pointwise);
    const Tensors operands = data_of(step.arguments);
    std::int64_t longest = 1;
    for (const at::Tensor& operand : operands) {
      if (!is_pointwise && operand.dim() > 0)
        longest = std::max(longest, std::ranges::max(operand.sizes()));
    }
    const double size = is_pointwise ? 1 : 1 + std::sqrt(longest) / 2;
    // What cancels in a function of one operand is near 1; in a gradient, near the first operand.
    const at::Tensor cancelling =
        is_pointwise && operands.size() > 1 ? finite_part(operands.front().abs()) : at::Tensor();
    c10::Stack returned = step.call(step.with([&](const at::Tensor& x, std::size_t place) {
      if (step.writes(place) || x.unsafeGetTensorImpl()->is_wrapped_number()) return x;
      return altered(x, [&](const at::Tensor& data) {
        add_relative_error(data, size);
        narrow(data);
      });
    }));
    for (const at::Tensor& result : data_of(returned)) {
      const at::Tensor values = as_real(result);
      if (!is_float64(values) || values.numel() == 0) continue;
      at::Tensor scale = finite_part(result.abs());
      if (!is_pointwise) {
        // A Fourier transform spreads the error of its largest outputs over all.
        const bool mixes_all =
            result.is_complex() || std::ranges::any_of(operands, &at::Tensor::is_complex);
        scale += mixes_all ? scale.square().mean().sqrt() : typical_size(scale);
      } else if (!result.is_complex()) {
        scale = cancelling.defined() ? scale + cancelling : scale + 1;
      }
      values.addcmul_(result.is_complex() ? scale.unsqueeze(-1) : scale, errors_.noise(values),
                      (size + 1) * roundoff_);
      narrow(values);
    }
    return returned;
  }

  const Formats& formats_;
  Precision level_;
  Recording& recording_;
  RoundingErrors errors_;
  double roundoff_;
  std::size_t next_ = 0;
};

}  // namespace

Tensors run_with_noise(const Rerun& rerun, const Formats& formats, Precision level,
                       Recording& recording, std::uint64_t seed) {
  return NoisyRun(formats, level, recording, seed).run(rerun);
}

}  // namespace poolcheck::judge
