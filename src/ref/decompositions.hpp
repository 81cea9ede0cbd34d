// ATen's fused ops, written out in the steps that a kernel takes, so that each can be rounded.
#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include <functional>
#include <string_view>

#include "ref/tensors.hpp"

namespace poolcheck::ref {

/// What a decomposition needs to know of the run that it is part of.
struct StepContext {
  /// The values after an error of one float32 rounding, as when a kernel scales them first.
  std::function<at::Tensor(const at::Tensor&)> rescaled;
  /// Whether a softmax over nothing but -inf gives zeros, and not NaN.
  bool empty_softmax_is_zero = false;
  /// Inside a loss, log-softmax is the logit less the log-sum-exp, as fused kernels have it.
  bool in_loss = false;
};

/// A boxed call's arguments, by the names in its schema.
class Arguments {
 public:
  Arguments(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> values)
      : schema_(schema), values_(values) {}

  /// None if the schema has no such argument.
  [[nodiscard]] c10::IValue operator[](std::string_view name) const;
  /// Undefined for None.
  [[nodiscard]] at::Tensor tensor(std::string_view name) const;
  [[nodiscard]] at::Tensor first() const { return values_.front().toTensor(); }
  [[nodiscard]] double number(std::string_view name, double fallback) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  /// The axes of the first argument that `dim` names: all of them for None or an empty list.
  [[nodiscard]] Shape dims() const;

 private:
  const c10::FunctionSchema& schema_;
  c10::ArrayRef<c10::IValue> values_;
};

/// Gives the op's results, or none where this call is to be taken as one step after all.
using Decomposition = Tensors (*)(const Arguments&, const StepContext&);

/// Null for an op that has none. `name` is without `aten::`. The first argument is a real tensor.
Decomposition find_decomposition(std::string_view name);

/// Whether the steps inside this composite op are those of a loss.
bool is_loss(std::string_view name);

/// Whether the op does to each tensor of a list what another op does to one.
bool loops_over_list(std::string_view name);

}  // namespace poolcheck::ref
