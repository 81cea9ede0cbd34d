// The runs that find what else is right: past a jump, with non-finite values, and out of range.

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/where.h>

#include <cmath>
#include <limits>

#include "judge/answer.hpp"
#include "judge/emulation.hpp"

namespace poolcheck::judge {
namespace {

using ops::StepKind;

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
/// A score at or below this has been masked.
constexpr double kMaskedScore = -1e4;

bool accumulates(StepKind kind) { return kind == StepKind::sum || kind == StepKind::product; }

class PushedRun final : public Interceptor {
 public:
  PushedRun(const Recording& recording, double reach, int pattern)
      : recording_(recording),
        reach_(pattern % 2 == 0 ? reach : -reach),
        at_random_(pattern >= 2),
        errors_(pattern / 2) {}

 private:
  c10::Stack carry_out(const Step& step) override {
    const StepRecord& record = recording_.steps.at(next_++);
    if (record.edges.empty()) return call_skipping_zeros(step, record, step.arguments);
    if (record.ranking) return ranked(step, record);
    const c10::Stack pushed = step.with([&](const at::Tensor& x, std::size_t place) {
      const Edge& edge = record.edges[place];
      if (!edge.squared_errors.defined()) return x;
      at::Tensor push = uncertainty(edge, reach_);
      if (at_random_) push *= errors_.noise(push).sign();
      // The two sides of a comparison go opposite ways.
      if (place > 0) push.neg_();
      if (!step.writes(place)) return x + push;
      x.variable_data().add_(push);
      return x;
    });
    return step.call(pushed);
  }

  /// Pushes every second value of the sorted ones up and the others down, so that close ones swap.
  [[nodiscard]] c10::Stack ranked(const Step& step, const StepRecord& record) const {
    const Edge& edge = record.edges.front();
    const std::int64_t dim = record.ranking->dim;
    const auto [sorted, order] = edge.exact.sort(/*stable=*/true, dim, /*descending=*/false);
    at::Tensor starts = same(sorted, sorted.roll(1, dim)).logical_not_();
    at::Tensor sizes = uncertainty(edge, std::abs(reach_)).gather(dim, order);
    if (record.ranking->any_tie_wins) {
      starts.fill_(true);
      sizes += finite_part(sorted).abs() * 0x1p-50 + std::numeric_limits<double>::min();
    } else {
      // Equal values stay equal.
      Shape line(sorted.dim(), 1);
      line[dim] = -1;
      const at::Tensor places = at::arange(sorted.size(dim), order.options()).view(line);
      sizes = sizes.gather(dim, std::get<0>((places * starts).cummax(dim)));
    }
    sizes *= (starts.cumsum(dim).remainder(2) * 2 - 1) * (reach_ > 0 ? 1 : -1);
    const at::Tensor operand = step.arguments.front().toTensor();
    c10::Stack arguments = step.arguments;
    arguments.front() =
        operand + at::empty_like(sizes).scatter_(dim, order, sizes).reshape(operand.sizes());
    c10::Stack returned = step.call(arguments);
    if (const Tensors results = data_of(returned); results.size() == 2) {
      const at::Tensor indices = results.back().reshape(record.ranking->indices.sizes());
      results.front().copy_(
          operand.variable_data().gather(dim, indices).reshape(results.front().sizes()));
    }
    return returned;
  }

  const Recording& recording_;
  double reach_;
  bool at_random_;
  RoundingErrors errors_;
  std::size_t next_ = 0;
};

class NanSpreadingRun final : public Interceptor {
  [[nodiscard]] bool empty_softmax_is_zero() const override { return false; }

  c10::Stack carry_out(const Step& step) override {
    const StepKind kind = settled_kind(step);
    Tensors nans;
    if (kind == StepKind::mask) {
      for (const at::Tensor& operand : step.operands()) nans.push_back(operand.isnan());
    }
    c10::Stack returned = step.call(step.arguments);
    const bool hides_sums = kind == StepKind::unknown && !step.op.hasTag(at::Tag::pointwise);
    for (const at::Tensor& result : data_of(returned)) {
      const at::Tensor values = as_real(result);
      if (!is_float64(values)) continue;
      if (accumulates(kind) || hides_sums) values.masked_fill_(values.isinf(), kNotANumber);
      for (const at::Tensor& nan : nans)
        values.masked_fill_(values.le(kMaskedScore).logical_and_(nan), kNotANumber);
    }
    if (kind == StepKind::product && step.named()["transposed"].isBool())
      spread_filters(step, data_of(returned).front());
    return returned;
  }

  /// A convolution may take padding, and the gaps that a transposed one's stride leaves, for zeros.
  /// So a weight that is not finite may spoil the whole of its channel.
  static void spread_filters(const Step& step, const at::Tensor& result) {
    const at::Tensor weight = step.named().tensor("weight");
    const at::Tensor spoiled = weight.variable_data().isfinite().logical_not_();
    if (result.numel() == 0 || !spoiled.any().item<bool>()) return;
    const c10::NoGradGuard no_grad;
    const c10::Stack marked = step.with([&](const at::Tensor& x, std::size_t) {
      const at::Tensor ones = x.new_ones(x.sizes());
      if (x.is_same(weight))
        ones.flatten(2).masked_fill_(spoiled.flatten(2).any(2, true), kNotANumber);
      return ones;
    });
    const at::Tensor reached = data_of(step.call(marked)).front().isnan();
    if (reached.dim() < 3) return;
    Shape channels(reached.dim(), 1);
    std::ranges::copy(reached.sizes().slice(0, 2), channels.begin());
    result.masked_fill_(reached.flatten(2).any(2).view(channels), kNotANumber);
  }
};

class RangeRun final : public Interceptor {
 public:
  RangeRun(const Formats& formats, Precision level, const Recording& recording)
      : formats_(formats),
        level_(level),
        recording_(recording),
        scores_(recording.products_before_exponential) {
    for (std::size_t i = 0; i < recording.steps.size(); ++i) {
      if (computes(recording.steps[i].kind)) last_ = i;
    }
  }

 private:
  [[nodiscard]] bool empty_softmax_is_zero() const override { return false; }

  c10::Stack carry_out(const Step& step) override {
    const bool is_last = next_ == last_;
    const StepRecord& record = recording_.steps.at(next_++);
    const StepKind kind = record.kind;
    if (!computes(kind)) return step.call(step.arguments);
    const double limit = is_narrow(step, record) ? formats_.narrow.max : formats_.wide.max;
    const bool makes_scores = kind == StepKind::product && scores_-- > 0;
    c10::Stack returned = step.call(step.arguments);
    const Tensors results = data_of(returned);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const at::Tensor values = as_real(results[i]);
      if (!is_float64(values)) continue;
      const at::Tensor size = values.abs();
      if (!is_last) {
        values.copy_(
            at::where(size.gt(limit), values * std::numeric_limits<double>::infinity(), values));
      }
      // Which infinity a sum reaches first depends on its order.
      if (accumulates(kind)) values.masked_fill_(values.isinf(), kNotANumber);
      if (i < record.sum_overflows.size())
        values.masked_fill_(record.sum_overflows[i], kNotANumber);
      if (makes_scores) values.masked_fill_(size.gt(kLargestScore), kNotANumber);
      if (i < record.sum_scales.size() && level_ >= Precision::native &&
          (is_split(record, recording_) || adds_atomically(step, formats_))) {
        values.masked_fill_(record.sum_scales[i].gt(formats_.narrow.max / 2), kNotANumber);
      }
      values.masked_fill_(size.lt(formats_.wide.smallest_normal()), 0);
    }
    if (step.is_long_product) limit_partial_results(step, results);
    return returned;
  }

  /// A product of many factors, in some order, meets all the large ones or all the small ones
  /// first.
  void limit_partial_results(const Step& step, const Tensors& results) const {
    constexpr double kLarge = 4;
    if (step.writes(0) || step.operands().size() != 1 || !is_float64(results.front())) return;
    const auto of_only = [&](auto is_kept) {
      return data_of(step.call(step.with([&](const at::Tensor& x, std::size_t) {
               const at::Tensor size = finite_part(x.variable_data()).abs_();
               return at::where(is_kept(size).logical_and_(size.gt(0)), size, 1);
             })))
          .front();
    };
    results.front().masked_fill_(of_only([](const at::Tensor& x) {
                                   return x.lt(1 / kLarge);
                                 }).lt(formats_.wide.smallest_normal()),
                                 0);
    results.front().masked_fill_(
        of_only([](const at::Tensor& x) { return x.gt(kLarge); }).gt(formats_.wide.max),
        kNotANumber);
  }

  /// What is made from a value past the narrow format's range stays in float32 too.
  [[nodiscard]] bool is_narrow(const Step& step, const StepRecord& record) const {
    // Outside attention, a product may be rounded before its bias is added.
    const bool is_rounded_early =
        record.kind == StepKind::product && recording_.products_before_exponential == 0;
    if (level_ < Precision::native || (record.stays_in_range && !is_rounded_early)) return false;
    return std::ranges::none_of(step.operands(), [&](const at::Tensor& operand) {
      return finite_part(operand).abs_().gt(formats_.narrow.max).any().item<bool>();
    });
  }

  const Formats& formats_;
  Precision level_;
  const Recording& recording_;
  std::size_t next_ = 0;
  std::size_t last_ = 0;  ///< Of the steps that compute.
  int scores_;            ///< How many of the products to come make scores.
};

}  // namespace

at::Tensor uncertainty(const Edge& edge, double reach) {
  if (!edge.squared_errors.defined()) return edge.exact.new_zeros(edge.exact.sizes());
  // A value that float32 flushes to zero is as uncertain as its smallest normal number.
  return (edge.squared_errors.sqrt() +
          edge.squared_errors.sign() * std::numeric_limits<float>::min()) *
         reach;
}

Tensors run_with_pushed_edges(const Rerun& rerun, const Recording& recording, double reach,
                              int pattern) {
  return PushedRun(recording, reach, pattern).run(rerun);
}

Tensors run_spreading_nan(const Rerun& rerun) { return NanSpreadingRun().run(rerun); }

Tensors run_within_range(const Rerun& rerun, const Formats& formats, Precision level,
                         const Recording& recording) {
  return RangeRun(formats, level, recording).run(rerun);
}

}  // namespace poolcheck::judge
