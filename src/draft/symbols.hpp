// Finds a problem's symbols by asking the reference which changes of size it takes.
#pragma once

#include "draft/space.hpp"

namespace poolcheck::draft {

/// Merges the symbols that can only change together, lists those that cannot change at all, and
/// names the rest.
void tie_symbols(Space& space);

/// Finds each symbol's step and bounds, with the others as in the smallest example.
void bound_symbols(Space& space);

/// A value of the symbol far above `value`, which shows how sizes grow with it.
std::int64_t far_above(const Symbol& symbol, std::int64_t value);

}  // namespace poolcheck::draft
