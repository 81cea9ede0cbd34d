// Where a function of torch.nn.functional differs from the ATen op behind it.
#pragma once

#include <string_view>

#include "base/params.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::ref {

/// The params that Python fills in for `ref_api` and that the op's schema lacks or has otherwise.
Params python_defaults(std::string_view ref_api);

/// Turns the params into those that the ATen op `name` gets: Python works some out from the input.
Params as_python_passes(std::string_view name, const Tensors& inputs, Params params);

}  // namespace poolcheck::ref
