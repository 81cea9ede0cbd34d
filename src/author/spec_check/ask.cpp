#include "author/spec_check/ask.hpp"

#include <ATen/ops/full.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/params.hpp"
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

Reply try_call(const ref::Reference& reference, const Call& call, at::Device device, bool widened,
               int value) {
  Tensors inputs;
  for (const TensorDesc& input : call.inputs) {
    const Dtype dtype = widened && is_narrow_float(input) ? Dtype::float32 : input.dtype;
    inputs.push_back(
        input.present ? at::full(input.shape, value, at::device(device).dtype(scalar_type(dtype)))
                      : at::Tensor());
  }
  try {
    return {.outputs = reference.call(inputs, call.params), .widened = widened};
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
  Reply reply = try_call(reference, call, device, /*widened=*/false, 1);
  if (lacks_kernel(reply) && std::ranges::any_of(call.inputs, is_narrow_float)) {
    reply = try_call(reference, call, device, /*widened=*/true, 1);
  }
  if (lacks_kernel(reply)) {
    // `round(x)` takes integers, though `round(x, decimals=0)` does not.
    Reply plain = try_call(reference, without_defaults(op, call), device, reply.widened, 1);
    if (!plain.refusal) return plain;
  }
  if (reply.refusal && std::ranges::any_of(call.inputs, is_integer)) {
    // 1 suits a divisor, and 0 an index.
    Reply with_zeros = try_call(reference, call, device, reply.widened, 0);
    if (!with_zeros.refusal) return with_zeros;
  }
  return reply;
}

bool python_refuses(const spec::OpSpec& op, const ref::Reference& reference, const Call& call) {
  if (!op.ref_api.starts_with("torch.nn.functional.")) return false;
  const std::string& name = reference.name();
  const auto value = [&](std::string_view key, double otherwise) {
    return number(param(call.params, key)).value_or(otherwise);
  };
  if (name == "hardtanh") return value("min_val", -1) > value("max_val", 1);
  if (name.starts_with("binary_cross_entropy")) return call.inputs[0].shape != call.inputs[1].shape;
  if (name == "interpolate" && !call.param("mode") && call.param("align_corners")) {
    // Such a spec stands for one linear mode, and each of those takes one rank.
    const auto usable =
        std::ranges::find_if(op.workloads, [](const auto& row) { return !row.dtypes.empty(); });
    const Call first =
        spec::bind_workload(op, usable - op.workloads.begin(), usable->dtypes[0]).call;
    return call.inputs[0].shape.size() != first.inputs[0].shape.size();
  }

  // A norm needs more than one value to take its statistics from.
  const Shape& shape = call.inputs.front().shape;
  if (!name.ends_with("_norm") || shape.size() < 2) return false;
  const std::int64_t spatial = element_count(Shape(shape.begin() + 2, shape.end()));
  if (name == "batch_norm") {
    return value("eps", 1) <= 0 ||
           (is_true(param(call.params, "training")) && shape[0] * spatial == 1);
  }
  if (name == "instance_norm")
    return param(call.params, "use_input_stats") != Literal{false} && spatial == 1;
  return name == "group_norm" && element_count(shape) == value("num_groups", 0);
}

}  // namespace poolcheck::author
