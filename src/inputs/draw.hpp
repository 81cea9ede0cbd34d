#pragma once

#include "cases/case.hpp"
#include "ref/tensors.hpp"
#include "spec/model.hpp"

namespace poolcheck::inputs {

/// A case's inputs, in the order of `item.call.inputs`: its literal values, or else drawn from its
/// fills and seed, within each input's domain. The values are the same on every device. Each tensor
/// is contiguous whatever strides the call asks for; drawn values are constant along an axis of
/// stride 0.
Tensors draw_inputs(const spec::OpSpec& op, const cases::Case& item, at::Device device);

/// Whether the op's family or its spec rules out some values for one of the case's inputs.
bool has_domain(const spec::OpSpec& op, const cases::Case& item);

}  // namespace poolcheck::inputs
