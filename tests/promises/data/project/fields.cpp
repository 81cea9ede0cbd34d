// Softmax again, after it has used every field of pc_call.

#include <poolcheck/kernel.h>

#include <string_view>

PC_EXPORT pc_status poolcheck_kernel(const pc_call* call);

PC_EXPORT pc_status fields_prepare(const pc_call* call) {
  return call->inputs[0].data == nullptr ? PC_OK : PC_FAILED;
}

PC_EXPORT pc_status fields(const pc_call* call) {
  const pc_value& dim = call->params[0].value;
  const bool as_promised = call->abi_version >= PC_ABI_VERSION &&
                           std::string_view(call->op) == "SoftmaxFwdOp" && call->input_count == 1 &&
                           call->output_count == 1 && call->param_count == 1 &&
                           std::string_view(call->params[0].name) == "dim" && dim.kind == PC_INT &&
                           dim.real == static_cast<double>(dim.integer) &&
                           call->stream == nullptr && call->inputs[0].byte_offset == 0 &&
                           reinterpret_cast<uintptr_t>(call->scratch(call, 100)) % 256 == 0;
  call->note(call, "every field");
  return as_promised ? poolcheck_kernel(call) : PC_FAILED;
}
