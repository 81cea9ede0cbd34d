// The backward pass of softmax along rows, from its saved output.

#include <poolcheck/kernel.h>

PC_EXPORT pc_status poolcheck_kernel(const pc_call* call) {
  const int64_t columns = call->inputs[0].shape[1];
  const auto* gradient = static_cast<const float*>(call->inputs[0].data);
  const auto* output = static_cast<const float*>(call->inputs[1].data);
  auto* result = static_cast<float*>(call->outputs[0].data);
  for (int64_t row = 0; row < pc_numel(call->inputs); row += columns) {
    float sum = 0;
    for (int64_t i = row; i < row + columns; ++i) sum += gradient[i] * output[i];
    for (int64_t i = row; i < row + columns; ++i) result[i] = output[i] * (gradient[i] - sum);
  }
  return PC_OK;
}
