// Convolutions.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(
      op, "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution");
}

void describe_call(const NamedCall& call, Description& description) {
  const bool is_batched = call.has_input(1) && call.shape(0).size() == call.shape(1).size();
  if (is_batched && call.inputs().front().name != "weight")
    description.independent = batch_axes(call.binding, 1);
}

}  // namespace

const Family kConvolution{"convolution", has, describe_call};

}  // namespace poolcheck::ops
