// Softmax on the CPU, for softmax.yaml. That spec promises no strides, so tensors are contiguous.

#include <poolcheck/kernel.h>

#include <algorithm>
#include <cmath>

namespace {

void softmax_row(const float* input, float* output, int64_t length, int64_t stride) {
  // Without the maximum taken off, exp overflows. A NaN that it skips still reaches the sum.
  double largest = -INFINITY;
  for (int64_t i = 0; i < length; ++i) largest = std::max<double>(largest, input[i * stride]);
  double sum = 0;
  for (int64_t i = 0; i < length; ++i) sum += std::exp(input[i * stride] - largest);
  for (int64_t i = 0; i < length; ++i) {
    output[i * stride] = static_cast<float>(std::exp(input[i * stride] - largest) / sum);
  }
}

}  // namespace

PC_EXPORT pc_status poolcheck_kernel(const pc_call* call) {
  const DLTensor& input = call->inputs[0];
  if (input.dtype.code != kDLFloat || input.dtype.bits != 32) return PC_UNSUPPORTED;

  int64_t dim = pc_find_param(call, "dim")->integer;
  if (dim < 0) dim += input.ndim;
  const int64_t length = input.ndim == 0 ? 1 : input.shape[dim];
  const int64_t stride = input.ndim == 0 ? 1 : input.strides[dim];
  const auto* from = static_cast<const float*>(input.data);
  auto* to = static_cast<float*>(call->outputs[0].data);
  const int64_t count = pc_numel(&input);
  for (int64_t slab = 0; slab < count; slab += length * stride) {
    for (int64_t row = slab; row < slab + stride; ++row) {
      softmax_row(from + row, to + row, length, stride);
    }
  }
  return PC_OK;
}
