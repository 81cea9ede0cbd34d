// Where a tensor's wrong elements lie. `wrong` is true at each of them.
#pragma once

#include <ATen/core/Tensor.h>

#include "report/accuracy.hpp"

namespace poolcheck::judge {

/// Such as "the last 8 columns" or "rows from 960"; empty if they lie in no such pattern.
std::string describe_places(const at::Tensor& wrong);

report::ErrorMap map_of(const at::Tensor& wrong);

}  // namespace poolcheck::judge
