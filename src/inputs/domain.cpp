#include "inputs/domain.hpp"

#include <ATen/ops/where.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/number_format.hpp"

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

void keep_in_domain(const ops::Description& description, const Tensors& inputs) {
  if (description.divides) avoid_undefined_division(inputs[0], inputs[1]);
  for (const auto& [input, size] : description.indices) {
    // Negative draws wrap round, so that both ends of the table are read.
    inputs[input].remainder_(std::max<std::int64_t>(size, 1));
  }
  if (!description.sums_products) return;
  for (const at::Tensor& input : inputs) {
    if (input.defined()) keep_products_finite(input);
  }
}

}  // namespace poolcheck::inputs
