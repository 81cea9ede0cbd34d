// Scaled dot-product attention.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return op == "scaled_dot_product_attention"; }

void describe_call(const NamedCall& call, Description& description) {
  if (!call.has_input(2) || call.shape(0).size() < 2 || call.shape(1).size() < 2) return;
  description.independent = leading_axes(call.binding, 2);
  const auto rows =
      static_cast<double>(element_count(call.shape(0))) / std::max<double>(call.shape(0).back(), 1);
  description.intermediate_elements = rows * call.shape(1).end()[-2];
}

}  // namespace

const Family kAttention{"attention", has, describe_call};

}  // namespace poolcheck::ops
