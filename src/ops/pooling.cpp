// Maxima, sums and averages over windows and adaptive bins.

#include <cmath>
#include <limits>

#include "ops/api_name.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return pooled_axes(op) > 0 || op == "pool_nd"; }

void describe_call(const NamedCall& call, Description& description) {
  const std::int64_t rank = std::ssize(call.shape(0));
  const std::int64_t axes = call.is({"pool_nd"}) ? rank - 2 : pooled_axes(call.name);
  description.sums_products = false;
  if (axes < 1 || axes > rank || rank != std::ssize(call.output().shape)) return;
  description.independent = batch_axes(call.binding, rank - axes);
  const bool is_max =
      call.name.find("max_pool") != std::string_view::npos || is_text(call.param("mode"), "max");
  description.rule = is_max || !call.gives_reals() ? Rule::exact : Rule::window_sum;

  double terms = 1;
  if (call.name.starts_with("adaptive_")) {
    for (std::int64_t axis = rank - axes; axis < rank; ++axis) {
      const auto size = static_cast<double>(call.shape(0)[axis]);
      const auto bins = static_cast<double>(call.output().shape[axis]);
      const double cells = size / std::max(bins, 1.0);
      terms *= cells == std::floor(cells) ? cells : std::ceil(cells) + 1;
      // The CUDA kernel multiplies the two sizes in an int.
      description.overflows_on_gpu |= size * bins > std::numeric_limits<std::int32_t>::max();
    }
  } else {
    terms =
        product_over_axes(call.param(call.is({"pool_nd"}) ? "kernel_shape" : "kernel_size"), axes);
  }
  terms = std::max(terms, 1.0);
  const double divisor = std::abs(number(call.param("divisor_override")).value_or(terms));
  description.sum = {terms, is_text(call.param("mode"), "sum") ? 1 : divisor};
}

}  // namespace

int pooled_axes(std::string_view name) {
  if (name.starts_with("adaptive_")) name.remove_prefix(std::string_view("adaptive_").size());
  if (!name.starts_with("max_pool") && !name.starts_with("avg_pool")) return 0;
  name.remove_prefix(std::string_view("max_pool").size());
  if (name.size() < 2 || (name.substr(1) != "d" && name.substr(1) != "d_with_indices")) return 0;
  return name.front() - '0';
}

const Family kPooling{"pooling", has, describe_call};

}  // namespace poolcheck::ops
