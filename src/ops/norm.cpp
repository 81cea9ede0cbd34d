// Normalisation layers.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op,
                  "layer_norm native_layer_norm rms_norm group_norm batch_norm instance_norm "
                  "native_layer_norm_backward native_group_norm native_group_norm_backward "
                  "native_batch_norm native_batch_norm_backward");
}

void describe_call(const NamedCall& call, Description& description) {
  if (call.is({"layer_norm", "native_layer_norm", "rms_norm"})) {
    const std::int64_t normalised = std::ssize(items(call.param("normalized_shape"), 1));
    description.independent = batch_axes(call.binding, std::ssize(call.shape(0)) - normalised);
  }
  if (call.is({"group_norm"})) description.independent = batch_axes(call.binding, 1);
  for (const char* names : {"running_var", "rstd save_invstd"}) {
    restrict_input(description, call.input_named(names), positive_values());
  }
  if (call.is({"rms_norm"}) && call.param("eps").is_none()) {
    const Dtype dtype = call.output().dtype;
    const double eps = float_format(info(dtype).bytes > 4 ? dtype : Dtype::float32).ulp(1);
    description.fixed_params = {{"eps", {eps}}};
  }
}

std::vector<Recipe> recipes(const NamedCall& /*call*/) {
  return {
      // With ordinary weights, so that the outputs do not underflow.
      {"variance-near-eps", {{0, -1, 130}}, {}, "normal", {{0, "tiny"}}},
      {"unlike-rows", {{0, 0, 263}, {0, -1, 40}}, {}, "normal", {{0, "scales"}}},
  };
}

}  // namespace

const Family kNorm{"norm", has, describe_call, recipes};

}  // namespace poolcheck::ops
