#include "check/output_layout.hpp"

#include <algorithm>

namespace poolcheck::check {
namespace {

/// Whether axis 1 is innermost, and a later axis lies outside it.
bool is_channels_last(const TensorDesc& tensor) {
  if (!tensor.present || tensor.shape.size() < 3 || tensor.shape[1] < 2) return false;
  const Shape strides = strides_of(tensor);
  bool spatial = false;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis == 1 || tensor.shape[axis] < 2 || strides[axis] == 0) continue;
    if (strides[axis] <= strides[1]) return false;
    spatial = spatial || axis > 1;
  }
  return spatial && strides[1] != 0;
}

}  // namespace

std::vector<TensorDesc> lay_out_outputs(const spec::OpSpec& op, const spec::Binding& binding) {
  const std::vector<TensorDesc>& inputs = binding.call.inputs;
  // In any other op, an input with such strides is a transposed view and no memory format.
  const bool takes_channels_last =
      op.check.channels_last || std::ranges::any_of(op.workloads, &spec::Workload::channels_last);
  const bool follow = takes_channels_last && !inputs.empty() && is_channels_last(inputs.front());
  std::vector<TensorDesc> outputs = binding.outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    TensorDesc& output = outputs[i];
    if (const auto input = op.outputs.at(i).alias_of) {
      output.strides = inputs.at(*input).strides;
      output.storage_offset = inputs.at(*input).storage_offset;
    } else if (follow && output.shape.size() == inputs.front().shape.size()) {
      output.strides = channels_last_strides(output.shape);
    }
  }
  return outputs;
}

}  // namespace poolcheck::check
