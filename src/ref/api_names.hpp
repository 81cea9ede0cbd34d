#pragma once

#include "ops/api_name.hpp"

namespace poolcheck::ref {

using ops::aten_name;
using ops::pooled_axes;

}  // namespace poolcheck::ref
