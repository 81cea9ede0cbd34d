// Losses over classes.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return is_among(op, "cross_entropy_loss nll_loss_nd"); }

void describe_call(const NamedCall& call, Description& description) {
  if (!call.has_input(1)) return;
  if (!is_inexact(call.inputs()[1].dtype)) description.indices = {{1, size_along_dim(call, 0, 1)}};
  if (call.shape(0).size() < 2) return;
  description.independent = batch_axes(call.binding, 1);
  description.independent.front().of_inputs[1] = 0;
}

}  // namespace

const Family kLoss{"loss", has, describe_call};

}  // namespace poolcheck::ops
