#pragma once

#include <ATen/TensorOperators.h>

#include "base/number_format.hpp"
#include "base/params.hpp"
#include "ops/description.hpp"
#include "ref/reference.hpp"

/// How far from the float64 answer a right kernel may be. docs/judging.md derives each bound.
namespace poolcheck::judge {

/// The values within `error` of `value`, before they are rounded to the output's dtype.
struct Band {
  at::Tensor value;
  at::Tensor error;  ///< Undefined for none.
  at::Tensor where;  ///< The elements for which it holds; undefined for all.
};

/// All that is right for one output.
struct Answer {
  std::vector<Band> bands;  ///< The first is the reference's own answer; any of them will do.
  at::Tensor may_overflow;  ///< Where an infinity or NaN is right too; undefined for nowhere.
  at::Tensor undefined;     ///< Where any value is right; undefined for nowhere.
  /// Optional. Given all of a kernel's outputs, where this one is right whatever the bands say.
  std::function<at::Tensor(const Tensors& actual)> also_right;
  /// Optional. Puts all of a kernel's outputs in the reference's order, where any order is right.
  std::function<Tensors(const Tensors& actual)> reorder;

  /// Adds to `may_overflow`, but not where `value` is NaN: that stays NaN whatever overflows.
  void allow_overflow(const at::Tensor& where, const at::Tensor& value);
};

using Answers = std::vector<Answer>;

/// A call, or an independent slice of one.
struct Problem {
  ref::Reference reference;
  const ops::Description& description;
  const Params& params;
  Tensors inputs;
  std::vector<std::size_t> judged;  ///< Those of the reference's results that are looked at.
  std::vector<Dtype> dtypes;        ///< Of each of those.
  Dtype dtype;                      ///< Of the first.

  /// Contiguous copies, with floats in `precision`. Integers stay integers, unless they are all
  /// that a floating result is made from.
  [[nodiscard]] Tensors inputs_in(Dtype precision) const;
  /// The reference on `operands`, with any floating `dtype` param raised to `precision`.
  [[nodiscard]] Tensors call(const Tensors& operands, Dtype precision = Dtype::float64) const;
  /// The reference on contiguous copies in the inputs' own dtypes.
  [[nodiscard]] Tensors native() const;
  /// The format that a right kernel computes in: float32, unless the output is wider.
  [[nodiscard]] FloatFormat arithmetic() const;
};

/// By the description's rule, which is not `measured`.
Answers derived_answers(const Problem& problem);

// The rules. Each is for floating outputs unless it says otherwise.
Answers exact(const Problem& problem);
Answers ranking(const Problem& problem);
Answers integer_division(const Problem& problem);
/// For a result that jumps, and so falls on either side by the precision that it is taken in.
Answers exact_or_native(const Problem& problem);
/// For an op that is defined by its dtype's limits.
Answers only_native(const Problem& problem);
Answers few_ulps(const Problem& problem);
Answers scaled_sum(const Problem& problem);
Answers linear_blend(const Problem& problem);
Answers window_sum(const Problem& problem);
Answers bilinear(const Problem& problem);

/// Where they are equal, or both NaN.
at::Tensor same(const at::Tensor& left, const at::Tensor& right);
/// Where an index is the same as another along `dim`.
at::Tensor repeated_along(const at::Tensor& indices, std::int64_t dim);

/// Real numbers of a type that LibTorch can compare, which the 8-bit floats are not.
at::Tensor comparable(const at::Tensor& tensor);

/// As `comparable`, rounded to nearest in the dtype. An 8-bit float saturates.
at::Tensor rounded_to(const at::Tensor& values, Dtype dtype);

/// For each float64 value, the gap between the dtype's numbers around it.
at::Tensor ulps_of(const at::Tensor& values, Dtype dtype);

/// NaN and the infinities replaced by zero.
at::Tensor finite_part(const at::Tensor& tensor);

}  // namespace poolcheck::judge
