#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>

#include "ops/steps.hpp"
#include "ref/decompositions.hpp"

namespace poolcheck::judge {

/// One call of an ATen op that computes with floats and is not taken further apart.
struct Step {
  const c10::OperatorHandle& op;
  ops::StepKind kind;
  c10::Stack arguments;
  bool is_inside_fused_op;
  bool is_long_product = false;

  [[nodiscard]] ref::Arguments named() const { return {op.schema(), arguments}; }
  /// Calls the op on these arguments, and gives what it returns.
  [[nodiscard]] c10::Stack call(c10::Stack given) const;
  /// The arguments, with each float64 tensor replaced. `change` also gets its place in the schema.
  [[nodiscard]] c10::Stack with(
      const std::function<at::Tensor(const at::Tensor&, std::size_t)>& change) const;
  /// The float64 tensors among the arguments.
  [[nodiscard]] Tensors operands() const;
  [[nodiscard]] bool writes(std::size_t argument) const;
};

/// The tensors among these values, as data: a change to them goes unseen by autograd.
Tensors data_of(const c10::Stack& values);

inline bool is_float64(const at::Tensor& tensor) {
  return tensor.defined() && tensor.scalar_type() == at::kDouble;
}

/// Takes the ATen calls of a function apart into steps, and lets a subclass carry each one out.
class Interceptor {
 public:
  virtual ~Interceptor() = default;

  Tensors run(const std::function<Tensors()>& function);

  /// The dispatcher's entry.
  void intercept(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack);

 protected:
  /// Gives what the op returns. The ATen calls made here are not intercepted.
  virtual c10::Stack carry_out(const Step& step) = 0;
  /// See ref::StepContext.
  virtual at::Tensor rescaled(const at::Tensor& values) { return values; }
  [[nodiscard]] virtual bool empty_softmax_is_zero() const { return true; }

 private:
  bool decompose(const c10::OperatorHandle& op, std::string_view name, c10::Stack& stack);

  int depth_ = 0;
  bool in_loss_ = false;
};

}  // namespace poolcheck::judge
