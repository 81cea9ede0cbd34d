// The kernels that bench/noise.py compares: one twice, and one with 3% more work.

#include <cuda_runtime.h>
#include <poolcheck/kernel.h>

namespace {

constexpr int kThreads = 256;

/// Blocks past the end start again, on vectors that have long left L2.
__global__ void negate(const float4* input, float4* output, int64_t vectors) {
  int64_t i = blockIdx.x * int64_t{kThreads} + threadIdx.x;
  if (i >= vectors) i -= vectors;
  const float4 x = input[i];
  output[i] = {-x.x, -x.y, -x.z, -x.w};
}

pc_status launch(const pc_call* call, int percent) {
  const int64_t vectors = pc_numel(call->inputs) / 4;
  const auto blocks = static_cast<unsigned>(vectors / kThreads * percent / 100);
  negate<<<blocks, kThreads, 0, static_cast<cudaStream_t>(call->stream)>>>(
      static_cast<const float4*>(call->inputs[0].data), static_cast<float4*>(call->outputs[0].data),
      vectors);
  return PC_OK;
}

}  // namespace

PC_EXPORT pc_status first(const pc_call* call) { return launch(call, 100); }
PC_EXPORT pc_status again(const pc_call* call) { return launch(call, 100); }
PC_EXPORT pc_status longer(const pc_call* call) { return launch(call, 103); }
