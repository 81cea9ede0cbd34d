#pragma once

#include "base/json_fwd.hpp"
#include "ref/reference.hpp"

namespace poolcheck::ref {

/// The function that makes the ATen calls which python/poolcheck_host/trace.py recorded, on the
/// device of its inputs and with every float in float64. `constants` are the tensors that the
/// graph did not compute. A cast to one of the op's own dtypes only marks where a kernel may round,
/// and is left out; one to any other narrow float does round. Throws Refused for an unknown op.
Trace replay_of(const spec::OpSpec& op, const Json& graph, const Tensors& constants);

}  // namespace poolcheck::ref
