#pragma once

#include "spec/model.hpp"

namespace poolcheck::ops {

/// Whether `ref_api` is a Python function that raises before it reaches LibTorch. The op has a
/// workload with a dtype.
bool python_refuses(const spec::OpSpec& op, const Call& call);

}  // namespace poolcheck::ops
