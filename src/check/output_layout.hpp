#pragma once

#include <vector>

#include "spec/bind.hpp"

namespace poolcheck::check {

/// The outputs as a kernel gets them: see `outputs` in poolcheck/kernel.h.
std::vector<TensorDesc> lay_out_outputs(const spec::OpSpec& op, const spec::Binding& binding);

}  // namespace poolcheck::check
