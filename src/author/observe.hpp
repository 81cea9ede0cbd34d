#pragma once

#include <functional>
#include <vector>

#include "ops/primitives.hpp"

namespace poolcheck::author {

/// Runs the function, and gives the ATen calls that it made on this thread, at any depth, but none
/// from inside a product.
std::vector<ops::Primitive> observe(const std::function<void()>& function);

}  // namespace poolcheck::author
