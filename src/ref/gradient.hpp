#pragma once

#include "ref/reference.hpp"

namespace poolcheck::ref {

/// The reference of a backward op: autograd through the forward op's reference. The inputs of
/// `backward` are named as the forward's inputs, or `grad_<output>`; any other, such as a saved
/// tensor, is not read. Its outputs are named `grad_<input>`. Params go by name, and those that
/// `backward` lacks take the forward's defaults. Throws Unresolved if the names do not fit.
Reference gradient_of(const Reference& reference, const spec::OpSpec& forward,
                      const spec::OpSpec& backward);

}  // namespace poolcheck::ref
