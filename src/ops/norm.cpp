// Normalisation layers.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op,
                  "layer_norm native_layer_norm rms_norm group_norm batch_norm instance_norm "
                  "native_layer_norm_backward");
}

void describe_call(const NamedCall& call, Description& description) {
  if (call.is({"layer_norm", "native_layer_norm", "rms_norm"})) {
    const std::int64_t normalised = std::ssize(items(call.param("normalized_shape"), 1));
    description.independent = batch_axes(call.binding, std::ssize(call.shape(0)) - normalised);
  }
  if (call.is({"group_norm"})) description.independent = batch_axes(call.binding, 1);
  if (call.is({"rms_norm"}) && call.param("eps").is_none()) {
    const Dtype dtype = call.output().dtype;
    const double eps = float_format(info(dtype).bytes > 4 ? dtype : Dtype::float32).ulp(1);
    description.fixed_params = {{"eps", {eps}}};
  }
}

}  // namespace

const Family kNorm{"norm", has, describe_call};

}  // namespace poolcheck::ops
