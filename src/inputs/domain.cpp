#include "inputs/domain.hpp"

#include <ATen/ops/where.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/number_format.hpp"
#include "ref/api_names.hpp"
#include "ref/dispatch.hpp"

namespace poolcheck::inputs {
namespace {

/// These pairs have no agreed answer, and trap in a CPU kernel that is otherwise right.
void avoid_undefined_division(const at::Tensor& dividend, const at::Tensor& divisor) {
  if (!at::isIntegralType(divisor.scalar_type(), /*includeBool=*/false)) return;
  divisor.masked_fill_(divisor.eq(0), 5);
  if (divisor.is_signed() && dividend.scalar_type() == divisor.scalar_type()) {
    at::Tensor lowest = dividend.eq(integer_range(dtype_of(dividend)).min);
    if (dividend.sizes() != divisor.sizes()) lowest = lowest.any();
    divisor.masked_fill_(divisor.eq(-1).logical_and(lowest), -5);
  }
}

/// An op with an input whose values are positions along an axis of another input.
struct Lookup {
  std::string_view op;
  std::size_t index;
  std::size_t table;
  std::int64_t axis;  ///< Unless the call has a `dim`.
};

constexpr auto kLookups = std::to_array<Lookup>({
    {"cross_entropy_loss", 1, 0, 1},
    {"embedding", 0, 1, 0},
    {"gather", 1, 0, 0},
    {"index_add", 1, 0, 0},
    {"index_select", 1, 0, 0},
    {"nll_loss_nd", 1, 0, 1},
    {"scatter_add", 1, 0, 0},
    {"take_along_dim", 1, 0, 0},
});

/// On a GPU, an index out of range would end the reference's whole context.
void keep_indices_in_range(const Lookup& lookup, const Call& call, const Tensors& inputs) {
  std::size_t index = lookup.index;
  std::size_t table = lookup.table;
  // ATen's embedding takes them in the opposite order to Python's.
  if (inputs[index].is_floating_point()) std::swap(index, table);
  const Shape& shape = call.inputs[table].shape;
  const std::int64_t rank = std::ssize(shape);
  if (inputs[index].is_floating_point() || rank == 0) return;
  const auto* dim = param(call.params, "dim").get<std::int64_t>();
  const std::int64_t axis = dim != nullptr ? *dim : std::min(lookup.axis, rank - 1);
  if (axis < -rank || axis >= rank) return;
  // Negative draws wrap round, so that both ends of the table are read.
  inputs[index].remainder_(std::max<std::int64_t>(shape[(axis + rank) % rank], 1));
}

/// Ops of several elements that never multiply one by another.
constexpr auto kWithoutProducts = std::to_array<std::string_view>(
    {"argmax", "argmin", "argsort", "cumsum", "interpolate", "log_softmax", "logsumexp", "mean",
     "pool_nd", "softmax", "sum"});

bool may_sum_products(const std::string& name, const Params& params) {
  return !ref::is_tagged_pointwise(name) && !ref::is_division(name) &&
         !ref::is_selection(name, params) && ref::pooled_axes(name) == 0 &&
         std::ranges::count(kWithoutProducts, name) == 0;
}

/// Whether a sum of huge products gives an infinity, NaN or zero depends on the order of its terms.
void keep_products_finite(const at::Tensor& input) {
  const at::Tensor values = as_real(input);
  if (!values.is_floating_point()) return;
  const int exponent = std::ilogb(float_format(dtype_of(input)).max) + 1;
  if (exponent < std::numeric_limits<float>::max_exponent) return;
  // In float32, 2^48: its square leaves room for 2^32 terms.
  const int limit = 3 * exponent / 8;
  values.copy_(at::where(values.abs().gt(std::ldexp(1.0, limit)),
                         values.mul(std::ldexp(1.0, limit - exponent)), values));
}

}  // namespace

void keep_in_domain(const std::string& name, const Call& call, const Tensors& inputs) {
  if (inputs.size() >= 2 && inputs[0].defined() && inputs[1].defined()) {
    if (ref::is_division(name)) avoid_undefined_division(inputs[0], inputs[1]);
    const auto* lookup = std::ranges::find(kLookups, name, &Lookup::op);
    if (lookup != kLookups.end()) keep_indices_in_range(*lookup, call, inputs);
  }
  if (!may_sum_products(name, call.params)) return;
  for (const at::Tensor& input : inputs) {
    if (input.defined()) keep_products_finite(input);
  }
}

}  // namespace poolcheck::inputs
