#include "judge/disagreements.hpp"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>

#include <limits>

namespace poolcheck::judge {

at::Tensor disarm_integer_division(bool gives_quotient, Tensors& operands) {
  at::Tensor undefined = operands[1].eq(0);
  at::Tensor unsafe = undefined;
  if (operands[0].is_signed() && operands[1].is_signed()) {
    const at::Tensor lowest = operands[0].eq(integer_range(dtype_of(operands[0])).min);
    unsafe = undefined.logical_or(lowest.logical_and(operands[1].eq(-1)));
    // This quotient does not fit. The remainder is 0, as it is for the divisor 1.
    if (gives_quotient) undefined = unsafe;
  }
  operands[1] = at::where(unsafe, 1, operands[1]);
  return undefined;
}

Answer copied_or_blended(const at::Tensor& input) {
  const at::Tensor nan =
      at::scalar_tensor(std::numeric_limits<double>::quiet_NaN(), input.options());
  return {.bands = {{input}, {nan, {}, input.isinf()}}};
}

Steps steps_on_cpu(Steps steps, at::IntArrayRef input, at::IntArrayRef output) {
  for (int axis = 0; axis < 2; ++axis) {
    // A single cell is all that any step can reach.
    if (input[2 + axis] == output[2 + axis] && input[2 + axis] > 1) steps.at(axis) = 1;
  }
  return steps;
}

}  // namespace poolcheck::judge
