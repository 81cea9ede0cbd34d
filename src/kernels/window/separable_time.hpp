#pragma once

#include "kernels/common/problem.hpp"
#include "kernels/window/separable.hpp"

namespace poolcheck::kernels::window {

/// About how many cycles the separable kernel takes on elements of this size. It serves only to
/// rank the plans of one call.
double separable_cycles(const SeparableConfig& config, int bytes, const Target& target);

}  // namespace poolcheck::kernels::window
