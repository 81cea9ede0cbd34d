// Softmax and its logarithms.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return is_among(op, "softmax log_softmax logsumexp"); }

void describe_call(const NamedCall& call, Description& description) {
  description.sums_products = false;
  description.independent = batch_axes(call.binding, first_dim(call, 0));
}

}  // namespace

const Family kSoftmax{"softmax", has, describe_call};

}  // namespace poolcheck::ops
