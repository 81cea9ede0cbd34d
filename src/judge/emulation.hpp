// Reruns of a reference in float64, with the errors that a kernel's arithmetic may make.
#pragma once

#include <functional>
#include <vector>

#include "base/precision.hpp"
#include "judge/interceptor.hpp"
#include "judge/rounding.hpp"

namespace poolcheck::judge {

/// The arithmetic that a case's kernel may use.
struct Formats {
  FloatFormat wide;      ///< float32, unless the results are wider.
  FloatFormat narrow;    ///< The case's 16-bit format; bfloat16 if it has none.
  bool atomics = false;  ///< Partial sums may be added in the results' own dtype.
};

/// An operand that decides which side of an edge a step falls on.
struct Edge {
  at::Tensor exact;
  at::Tensor squared_errors;  ///< Summed over the noisy runs. Undefined if it has had none.
};

/// How far each element of the operand may be off: `reach` times the root of its squared errors.
at::Tensor uncertainty(const Edge& edge, double reach);

/// The choices of a step that sorts or picks along an axis.
struct Ranking {
  std::int64_t dim = 0;
  at::Tensor indices;  ///< With the rank of the edge's operand.
  bool any_tie_wins = false;
  bool any_order = false;
};

/// What the exact run showed of one step.
struct StepRecord {
  ops::StepKind kind = ops::StepKind::unknown;
  bool skips_zeros = false;  ///< It multiplies or divides, and some operand is not finite.
  bool fits_wide = false;    ///< Every element of the result is exact in that format.
  bool fits_narrow = false;
  /// A square or a sum, or one that is only scaled or shifted: no right kernel lets these leave
  /// float16's range. Nor does it let the products inside a fused op.
  bool stays_in_range = false;
  std::vector<int> operand_digits;  ///< For a product: of each argument, at most.
  Tensors sum_scales;               ///< For each result of a sum: what its error is relative to.
  Tensors sum_terms;                ///< How many terms it has. It broadcasts against the result.
  /// For each result of a sum: whether its terms can overflow float32 before they cancel.
  Tensors sum_overflows;
  /// For a product: libraries split one this long among blocks, and may round each part.
  bool may_be_split = false;
  /// For a sum or difference: its second operand, if that is broadcast, as a row's mean is.
  at::Tensor statistic;
  std::vector<Edge> edges;  ///< For each argument; `exact` is undefined for most.
  std::optional<Ranking> ranking;
  /// For a step that multiplies the gradient of attention's weights: that argument's place, and the
  /// scale of its terms. Kernels take the row sums of this product from the rounded output instead.
  std::optional<std::pair<std::size_t, at::Tensor>> weights_gradient;
};

/// What the exact run showed of the whole reference.
struct Recording {
  std::vector<StepRecord> steps;
  Tensors results;
  bool rounds_products = false;  ///< Some product's operand does not fit 16 bits.
  int products = 0;
  int products_before_exponential = 0;  ///< Those that may make the scores of a softmax.
  bool sums_after_edge = false;
  double largest = 0;   ///< Of any finite result of a step, or of part of a sum.
  double smallest = 1;  ///< Of any that is not zero.
};

/// Kernels take exp(score * c - max * c) with one rounding of each product, and mask with large
/// finite numbers. So past this size a product no longer gives a usable score.
inline constexpr double kLargestScore = 0x1p21;

using Rerun = std::function<Tensors()>;

/// Runs with no error. 0 times an infinity or NaN is 0, as for a kernel that skips masked tiles.
Recording run_exactly(const Rerun& rerun, const Formats& formats);

/// Runs with the roundings of a level. Each jump stays on the side that it took in the exact run,
/// so that a rare flip does not count as spread; its operand's error is added to its Edge.
Tensors run_with_noise(const Rerun& rerun, const Formats& formats, Precision level,
                       Recording& recording, std::uint64_t seed);

/// Runs with no error but that each Edge is pushed by its `uncertainty`.
/// Patterns 0 and 1 push all up and all down; each later pair pushes at random, and back.
Tensors run_with_pushed_edges(const Rerun& rerun, const Recording& recording, double reach,
                              int pattern);

/// Runs as the least careful right kernel treats non-finite values: an infinity that enters a sum
/// becomes NaN, and masking a score does not hide its NaN.
Tensors run_spreading_nan(const Rerun& rerun);

/// Runs with no error but the formats' limits: results overflow, and float32's flush to zero.
/// The last step's does not overflow: a result too large for its dtype must be that infinity.
Tensors run_within_range(const Rerun& rerun, const Formats& formats, Precision level,
                         const Recording& recording);

/// The step's kind once its arguments and results are known: a cast may be a move or a jump.
ops::StepKind settled_kind(const Step& step);

/// Whether a step of this kind makes new values, which can be rounded or overflow.
inline bool computes(ops::StepKind kind) {
  return kind != ops::StepKind::move && kind != ops::StepKind::mask;
}

/// The two ways in which parts of a sum are rounded to 16 bits, at `native`. Attention has neither.
inline bool is_split(const StepRecord& record, const Recording& recording) {
  return record.may_be_split && recording.products_before_exponential == 0;
}
inline bool adds_atomically(const Step& step, const Formats& formats) {
  return formats.atomics && !step.is_inside_fused_op;
}

/// Carries a step out, with 0 times an infinity or NaN taken as 0, and 0 over NaN too.
c10::Stack call_skipping_zeros(const Step& step, const StepRecord& record,
                               const c10::Stack& arguments);

}  // namespace poolcheck::judge
