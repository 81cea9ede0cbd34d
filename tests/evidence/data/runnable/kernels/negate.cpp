#include <poolcheck/kernel.h>

#define SIGN_HEADER "sign.h"
#include SIGN_HEADER

// It is found only through CPATH or -I.
#if __has_include(<scale.h>)
#include <scale.h>
#else
constexpr float kScale = 0;
#endif

PC_EXPORT pc_status poolcheck_kernel(const pc_call* call) {
  const auto* input = static_cast<const float*>(call->inputs[0].data);
  auto* output = static_cast<float*>(call->outputs[0].data);
  for (int64_t i = 0; i < pc_numel(call->inputs); ++i) output[i] = kSign * kScale * input[i];
  return PC_OK;
}
