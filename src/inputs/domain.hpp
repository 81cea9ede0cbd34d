#pragma once

#include "ops/description.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::inputs {

/// Changes in place the drawn values for which the op has no answer that every right kernel
/// gives: an integer divisor of zero, an index out of range, a factor whose square overflows.
void keep_in_domain(const ops::Description& description, const Tensors& inputs);

}  // namespace poolcheck::inputs
