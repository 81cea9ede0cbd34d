// The run without errors, which notes what the other runs need to know of each step.

#include <ATen/TensorOperators.h>
#include <ATen/ops/aminmax.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>
#include <c10/core/GradMode.h>

#include <cmath>

#include "judge/answer.hpp"
#include "judge/emulation.hpp"

namespace poolcheck::judge {
namespace {

using ops::StepKind;

constexpr int kTf32Digits = 11;
constexpr double kShortestSplit = 256;
/// Equal terms all round the same way, so their sum errs this many times more.
constexpr double kEqualTermsFactor = 4;

bool is_whole_power_of_two(const c10::IValue& value) {
  const bool is_number =
      value.isTensor() && value.toTensor().unsafeGetTensorImpl()->is_wrapped_number();
  if (!is_number && !value.isScalar()) return false;
  const c10::Scalar number = is_number ? value.toTensor().item() : value.toScalar();
  int exponent = 0;
  return !number.isComplex() && std::abs(std::frexp(number.toDouble(), &exponent)) == 0.5;
}

bool has_non_finite(const at::Tensor& values) { return !values.sum().isfinite().item<bool>(); }

class ExactRun final : public Interceptor {
 public:
  explicit ExactRun(const Formats& formats) : formats_(formats) {}

  Recording recording;

 private:
  c10::Stack carry_out(const Step& step) override {
    StepRecord record{.kind = settled_kind(step)};
    Tensors spreads;
    if (record.kind == StepKind::sum || record.kind == StepKind::product) {
      const c10::NoGradGuard no_grad;
      spreads = note_terms(step, record);
    }
    if (record.kind == StepKind::exponential)
      recording.products_before_exponential = recording.products;
    note_edges(step, record);
    if (step.kind == StepKind::multiply || record.kind == StepKind::product) {
      const Tensors operands = step.operands();
      record.skips_zeros = operands.size() > 1 && std::ranges::any_of(operands, has_non_finite);
    } else if (const Tensors operands = step.operands(); operands.size() == 2) {
      // A masked score stays masked, though its row's maximum and total are NaN.
      const bool shifts = step.kind == StepKind::arithmetic;
      record.skips_zeros =
          (shifts || step.kind == StepKind::divide) && has_non_finite(operands.back());
      if (shifts && operands.back().dim() > 0 && operands.back().numel() < operands.front().numel())
        record.statistic = operands.back().clone();
    }
    c10::Stack returned = call_skipping_zeros(step, record, step.arguments);

    const Tensors results = data_of(returned);
    for (std::size_t i = 0; i < spreads.size(); ++i) {
      const at::Tensor size = finite_part(results[i]).abs_();
      const at::Tensor equal_terms = size.square()
                                         .gt(spreads[i] * (0.9 * record.sum_terms[i]))
                                         .logical_and_(record.sum_terms[i].gt(16));
      record.sum_scales.push_back(size.add_(spreads[i].abs_().sqrt_()));
      size.copy_(at::where(equal_terms, size * kEqualTermsFactor, size));
    }
    note_partial_sums(step, record);
    if (record.kind == StepKind::ranking) note_ranking(step, results.back(), record);
    if (!results.empty() && is_float64(results.front())) note_result(results.front(), record);
    note_weights_gradient(step, results, record);
    record.stays_in_range = stays_in_range(step, record.kind);
    if (record.stays_in_range && record.kind != StepKind::product)
      latest_statistic_ = results.front();
    recording.steps.push_back(std::move(record));
    return returned;
  }

  void note_partial_sums(const Step& step, StepRecord& record) {
    bool may_overflow = false;
    for (std::size_t i = 0; i < record.sum_scales.size(); ++i) {
      const at::Tensor& scale = record.sum_scales[i];
      if (scale.numel() == 0) continue;
      recording.largest = std::max(recording.largest, scale.max().item<double>());
      may_overflow |= (scale * record.sum_terms[i].sqrt()).gt(formats_.wide.max).any().item<bool>();
    }
    if (!may_overflow) return;
    recording.largest = std::numeric_limits<double>::infinity();
    record.sum_overflows = overflowing_sums(step);
  }

  /// No part of a sum passes the sum of its terms of one sign.
  [[nodiscard]] Tensors overflowing_sums(const Step& step) const {
    const c10::NoGradGuard no_grad;
    const auto call_on = [&](auto change) { return data_of(step.call(step.with(change))); };
    const Tensors sums = call_on([](const at::Tensor& x, std::size_t) { return finite_part(x); });
    const Tensors sizes =
        call_on([](const at::Tensor& x, std::size_t) { return finite_part(x).abs_(); });
    Tensors overflows;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      // Twice the terms that cancel, and twice those of the sum's own sign.
      const at::Tensor cancelling = sizes[i] - sums[i].abs();
      const at::Tensor leading = sizes[i] + sums[i].abs();
      overflows.push_back(leading.gt(2 * formats_.wide.max)
                              .logical_and_(cancelling.gt(sizes[i] * formats_.wide.roundoff())));
    }
    return overflows;
  }

  /// The gradient is a product with the size of the exponentials of an earlier product.
  void note_weights_gradient(const Step& step, const Tensors& results, StepRecord& record) {
    if (record.kind == StepKind::exponential && recording.products > 0)
      weights_ = results.front().numel();
    if (record.kind == StepKind::sum) gradient_ = {};
    if (record.kind == StepKind::product && results.front().numel() == weights_) {
      gradient_ = {results.front().abs().flatten(), record.sum_scales.front()};
    }
    if (record.kind != StepKind::multiply || gradient_.empty()) return;
    static_cast<void>(step.with([&](const at::Tensor& x, std::size_t place) {
      if (x.numel() == weights_ &&
          same(x.variable_data().abs().flatten(), gradient_.front()).all().item<bool>()) {
        record.weights_gradient = {place, gradient_.back().reshape(x.sizes())};
      }
      return x;
    }));
  }

  [[nodiscard]] bool stays_in_range(const Step& step, StepKind kind) const {
    if (kind == StepKind::sum || (kind == StepKind::product && step.is_inside_fused_op))
      return true;
    const Tensors operands = step.operands();
    if (kind == StepKind::multiply &&
        (step.kind == StepKind::power ||
         (operands.size() == 2 && operands[0].is_alias_of(operands[1]))))
      return true;
    const bool scales =
        kind == StepKind::arithmetic || kind == StepKind::divide || kind == StepKind::multiply;
    return scales && !operands.empty() && latest_statistic_.defined() &&
           operands.front().is_alias_of(latest_statistic_) &&
           (operands.size() == 1 || operands.back().dim() == 0);
  }

  /// Gives the sum of the squared terms of each result.
  Tensors note_terms(const Step& step, StepRecord& record) {
    const Tensors operands = step.operands();
    const Tensors spreads = data_of(step.call(
        step.with([](const at::Tensor& x, std::size_t) { return finite_part(x).square_(); })));
    const bool has_axes = !step.named()["keepdim"].isNone() || step.arguments.size() <= 2;
    if (has_axes && spreads.front().numel() > 0) {
      const double terms =
          record.kind == StepKind::product
              ? static_cast<double>(operands.front().size(-1))
              : static_cast<double>(operands.front().numel()) / spreads.front().numel();
      record.sum_terms = {at::scalar_tensor(terms, spreads.front().options())};
    } else {
      record.sum_terms = data_of(step.call(
          step.with([](const at::Tensor& x, std::size_t) { return x.ne(0).to(at::kDouble); })));
      for (const at::Tensor& terms : record.sum_terms) terms.abs_();
    }
    recording.sums_after_edge |= has_edges_;
    if (record.kind != StepKind::product) return spreads;

    ++recording.products;
    record.may_be_split = record.sum_terms.front().ge(kShortestSplit).any().item<bool>();
    record.operand_digits.resize(step.arguments.size());
    static_cast<void>(step.with([&](const at::Tensor& x, std::size_t place) {
      const int narrow = formats_.narrow.digits;
      const at::Tensor data = x.variable_data();
      record.operand_digits[place] = fits_digits(data, narrow)        ? narrow
                                     : fits_digits(data, kTf32Digits) ? kTf32Digits
                                                                      : formats_.wide.digits;
      recording.rounds_products |= record.operand_digits[place] > narrow;
      return x;
    }));
    return spreads;
  }

  void note_edges(const Step& step, StepRecord& record) {
    const StepKind kind = record.kind;
    if (kind != StepKind::kink && kind != StepKind::jump && kind != StepKind::equality &&
        kind != StepKind::gate && kind != StepKind::ranking)
      return;
    has_edges_ |= kind != StepKind::kink && kind != StepKind::equality && !step.operands().empty();
    record.edges.resize(step.arguments.size());
    static_cast<void>(step.with([&](const at::Tensor& x, std::size_t place) {
      if (kind != StepKind::gate || place == 1)
        record.edges[place].exact = x.variable_data().clone();
      return x;
    }));
  }

  static void note_ranking(const Step& step, const at::Tensor& indices, StepRecord& record) {
    const ref::Arguments named = step.named();
    at::Tensor& operand = record.edges.front().exact;
    if (named["dim"].isNone()) operand = operand.flatten();
    const std::int64_t dim =
        c10::maybe_wrap_dim(static_cast<std::int64_t>(named.number("dim", 0)), operand.dim());
    Shape shape = operand.sizes().vec();
    shape[dim] = -1;
    const bool picks_several = !named["k"].isNone();
    const bool sorts = !named["descending"].isNone();
    record.ranking = {dim, indices.reshape(shape).clone(),
                      picks_several || (sorts && !named.flag("stable")),
                      picks_several && !named.flag("sorted")};
  }

  void note_result(const at::Tensor& result, StepRecord& record) {
    if (result.numel() == 0 || !computes(record.kind)) return;
    const bool may_be_exact = record.kind == StepKind::arithmetic ||
                              record.kind == StepKind::multiply || !record.edges.empty();
    record.fits_wide = may_be_exact && fits_digits(result, std::numeric_limits<float>::digits);
    record.fits_narrow = record.fits_wide && fits_digits(result, formats_.narrow.digits);
    const at::Tensor size = finite_part(result).abs_();
    recording.largest = std::max(recording.largest, size.max().item<double>());
    recording.smallest =
        std::min(recording.smallest, size.masked_fill_(size.eq(0), 1).min().item<double>());
  }

  const Formats& formats_;
  bool has_edges_ = false;
  at::Tensor latest_statistic_;
  std::int64_t weights_ = -1;  ///< Their number.
  Tensors gradient_;           ///< Its sizes and its scale, until a sum has used it.
};

}  // namespace

StepKind settled_kind(const Step& step) {
  const ref::Arguments named = step.named();
  const auto is_complex = [](const at::Tensor& tensor) { return tensor.is_complex(); };
  if (std::ranges::any_of(data_of(step.arguments), is_complex)) {
    return step.kind == StepKind::cast || step.kind == StepKind::mask ? StepKind::move
                                                                      : StepKind::unknown;
  }
  const Tensors operands = step.operands();
  switch (step.kind) {
    case StepKind::cast: {
      const bool copies = named["src"].isTensor();
      if (!is_float64(copies ? named.tensor("src") : named.first())) return StepKind::move;
      const at::ScalarType type =
          copies ? named.first().scalar_type()
                 : named["dtype"].toOptional<at::ScalarType>().value_or(at::kDouble);
      if (type == at::kBool) return StepKind::equality;
      return c10::toRealValueType(type) == at::kDouble ? StepKind::move : StepKind::jump;
    }
    case StepKind::power:
      return named.number("exponent", 0) == 2 ? StepKind::multiply : StepKind::exponential;
    case StepKind::divide:
      return is_whole_power_of_two(named["other"]) ? StepKind::arithmetic : StepKind::divide;
    case StepKind::ranking: {
      const bool gives_indices =
          step.op.schema().returns().size() == 2 || !named["keepdim"].isNone();
      const bool ranks = gives_indices && !operands.empty() && operands.front().numel() > 1;
      return ranks ? StepKind::ranking : StepKind::move;
    }
    case StepKind::sum:
    case StepKind::product: {
      const bool overwrites = named["accumulate"].isBool() && !named.flag("accumulate");
      return operands.empty() || overwrites ? StepKind::move : step.kind;
    }
    default:
      return step.kind;
  }
}

c10::Stack call_skipping_zeros(const Step& step, const StepRecord& record,
                               const c10::Stack& arguments) {
  if (!record.skips_zeros) return step.call(arguments);
  const Step given{step.op, step.kind, arguments, step.is_inside_fused_op};

  if (step.kind == StepKind::divide || step.kind == StepKind::arithmetic) {
    const double masked =
        step.kind == StepKind::divide ? 0 : -std::numeric_limits<double>::infinity();
    const at::Tensor stays =
        given.operands().front().eq(masked).logical_and(given.operands().back().isnan());
    c10::Stack returned = step.call(arguments);
    data_of(returned).front().masked_fill_(stays, masked);
    return returned;
  }

  Tensors finite;
  Tensors spoiled;
  {
    const c10::NoGradGuard no_grad;
    finite = data_of(
        step.call(given.with([](const at::Tensor& x, std::size_t) { return finite_part(x); })));
    // With 1 for a number and a huge one for the others, a term is large only if it has a
    // non-finite factor and no zero.
    spoiled = data_of(step.call(given.with([](const at::Tensor& x, std::size_t) {
      return x.ne(0).to(at::kDouble).masked_fill_(x.isfinite().logical_not_(), 0x1p100);
    })));
  }
  c10::Stack returned = step.call(arguments);
  const Tensors results = data_of(returned);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].copy_(at::where(spoiled[i].ge(0x1p100), results[i], finite[i]));
  }
  return returned;
}

Recording run_exactly(const Rerun& rerun, const Formats& formats) {
  ExactRun run(formats);
  Tensors results = run.run(rerun);
  run.recording.results = std::move(results);
  return std::move(run.recording);
}

}  // namespace poolcheck::judge
