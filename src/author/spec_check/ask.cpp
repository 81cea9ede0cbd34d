#include "author/spec_check/ask.hpp"

#include <ATen/ops/full.h>

#include <algorithm>

#include "author/observe.hpp"
#include "base/errors.hpp"
#include "inputs/draw.hpp"
#include "spec/bind.hpp"

namespace poolcheck::author {
namespace {

bool is_narrow_float(const TensorDesc& input) {
  return info(input.dtype).kind == DtypeKind::floating && info(input.dtype).bytes < 4;
}

bool is_integer(const TensorDesc& input) { return info(input.dtype).kind == DtypeKind::integer; }

bool lacks_kernel(const Reply& reply) {
  return reply.refusal && reply.refusal->find("not implemented for") != std::string::npos;
}

Reply try_call(const spec::OpSpec& op, const ref::Reference& reference, const Call& call,
               at::Device device, bool widened, int value) {
  Tensors inputs;
  for (const TensorDesc& input : call.inputs) {
    const Dtype dtype = widened && is_narrow_float(input) ? Dtype::float32 : input.dtype;
    inputs.push_back(
        input.present ? at::full(input.shape, value, at::device(device).dtype(scalar_type(dtype)))
                      : at::Tensor());
  }
  if (!op.check.values.empty() && device.is_cpu() &&
      spec::bind(op, call).outcome == spec::Outcome::accepted) {
    const Tensors drawn = poolcheck::inputs::draw_inputs(op, {.call = call}, device);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].defined() && op.check.values.contains(call.inputs[i].name))
        inputs[i].copy_(drawn[i]);
    }
  }
  try {
    Reply reply{.widened = widened};
    reply.flops =
        ops::flop_range(observe([&] { reply.outputs = reference.call(inputs, call.params); }));
    return reply;
  } catch (const ref::Refused& error) {
    return {.refusal = error.what(), .widened = widened};
  }
}

Call without_defaults(const spec::OpSpec& op, Call call) {
  std::erase_if(call.params, [&](const Param& given) {
    return std::ranges::find(op.params, given.name, &spec::ParamSpec::name)->default_value ==
           given.value;
  });
  return call;
}

}  // namespace

Reply ask(const spec::OpSpec& op, const ref::Reference& reference, const Call& call,
          at::Device device) {
  Reply reply = try_call(op, reference, call, device, /*widened=*/false, 1);
  if (lacks_kernel(reply) && std::ranges::any_of(call.inputs, is_narrow_float)) {
    reply = try_call(op, reference, call, device, /*widened=*/true, 1);
  }
  if (lacks_kernel(reply)) {
    // `round(x)` takes integers, though `round(x, decimals=0)` does not.
    Reply plain = try_call(op, reference, without_defaults(op, call), device, reply.widened, 1);
    if (!plain.refusal) return plain;
  }
  if (reply.refusal && std::ranges::any_of(call.inputs, is_integer)) {
    // 1 suits a divisor, and 0 an index.
    Reply with_zeros = try_call(op, reference, call, device, reply.widened, 0);
    if (!with_zeros.refusal) return with_zeros;
  }
  return reply;
}

}  // namespace poolcheck::author
