#pragma once

#include <functional>

#include "cases/case.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

/// Runs a candidate. It should answer true only for the same kind of failure as the first.
using StillFails = std::function<bool(const Case&)>;

inline constexpr int kShrinkTries = 200;

/// The smallest call found that still fails: sizes, params and layout. `failing` has no literal
/// values, and nor has the result; it is no longer a declared workload. Every candidate is accepted
/// by the spec, and `still_fails` is called at most `tries` times.
Case shrink(const spec::OpSpec& op, const Case& failing, const StillFails& still_fails,
            int tries = kShrinkTries);

/// Whether some values are not legal for the case's inputs, so that `simplify_values` must not be
/// used.
bool has_fixed_values(const spec::OpSpec& op, const Case& item);

/// Replaces as many of a literal case's values as it can by 0 or 1. The result has no `expect`.
Case simplify_values(const Case& failing, const StillFails& still_fails, int tries = kShrinkTries);

}  // namespace poolcheck::cases
