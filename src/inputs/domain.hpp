#pragma once

#include <vector>

#include "inputs/fills.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::inputs {

/// Moves a run's drawn values into its domain, and makes them finite if it asks for that.
void restrict_values(std::vector<double>& values, const Run& run);
void restrict_values(std::vector<std::int64_t>& values, const Run& run);

/// Changes the integer divisors that have no agreed quotient, and that trap in a CPU kernel which
/// is otherwise right: 0, and -1 under the least integer.
void avoid_undefined_division(const at::Tensor& dividend, const at::Tensor& divisor);

}  // namespace poolcheck::inputs
