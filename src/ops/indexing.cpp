// Gathers and scatters.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kGathers = "embedding gather index_select take_along_dim";

bool has(std::string_view op) {
  return is_among(op, kGathers) || is_among(op, "index_add scatter_add");
}

void describe_call(const NamedCall& call, Description& description) {
  if (is_among(call.name, kGathers)) description.rule = Rule::exact;
  description.sums_products = false;
  if (!call.has_input(1)) return;
  // ATen's embedding takes them in the opposite order to Python's.
  const bool index_is_first = call.is({"embedding"}) && !is_inexact(call.inputs()[0].dtype);
  const std::size_t index = index_is_first ? 0 : 1;
  if (!is_inexact(call.inputs()[index].dtype))
    description.indices = {{index, size_along_dim(call, 1 - index, 0)}};
}

}  // namespace

const Family kIndexing{"indexing", has, describe_call};

}  // namespace poolcheck::ops
