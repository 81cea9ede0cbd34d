// Matrix products.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op, "mm bmm matmul addmm baddbmm mv addmv dot linear _scaled_mm");
}

void describe_call(const NamedCall& call, Description& description) {
  const auto is_matrix = [](const TensorDesc& input) { return input.shape.size() >= 2; };
  if (call.is({"bmm", "matmul"}) && std::ranges::all_of(call.inputs(), is_matrix)) {
    description.independent = leading_axes(call.binding, 2);
  }
}

}  // namespace

const Family kMatmul{"matmul", has, describe_call};

}  // namespace poolcheck::ops
