// Native kernels for tensors.yaml.

#include <poolcheck/kernel.h>

namespace {

float& at(const DLTensor& tensor, int64_t index) {
  return static_cast<float*>(tensor.data)[index * tensor.strides[0]];
}

}  // namespace

PC_EXPORT pc_status add_in_place(const pc_call* call) {
  for (int64_t i = 0; i < pc_numel(call->inputs); ++i)
    at(call->outputs[0], i) += at(call->inputs[0], i);
  return PC_OK;
}

PC_EXPORT pc_status negate_and_double(const pc_call* call) {
  for (int64_t i = 0; i < pc_numel(call->inputs); ++i) {
    if (call->outputs[0].ndim != -1) at(call->outputs[0], i) = -at(call->inputs[0], i);
    at(call->outputs[1], i) = 2 * at(call->inputs[0], i);
  }
  return PC_OK;
}
