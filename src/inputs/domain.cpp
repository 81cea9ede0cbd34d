#include "inputs/domain.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/number_format.hpp"

namespace poolcheck::inputs {
namespace {

/// Ordinary values spread over the range. Hostile ones stay, or go to its nearer end.
double in_range(double value, const Run& run, const FloatFormat& format) {
  const double low = std::max(run.domain->low, -format.max);
  const double high = std::min(run.domain->high, format.max);
  if (std::isnan(value)) value = low;
  if (is_ordinary(run.fill)) {
    const bool has_low = low > -format.max;
    const bool has_high = high < format.max;
    const double share = std::erfc(-value / std::numbers::sqrt2) / 2;
    if (has_low != has_high) value = has_low ? low + std::abs(value) : high - std::abs(value);
    if (has_low && has_high) value = low * (1 - share) + high * share;
  }
  // The dtype may not hold an end.
  const double rounded = format.round(std::clamp(value, low, std::max(low, high)));
  if (rounded < low) return rounded + format.ulp(rounded);
  return rounded > high ? rounded - format.ulp(rounded) : rounded;
}

double positive(double value, const Run& run, const FloatFormat& format) {
  if (is_ordinary(run.fill)) return 0.25 + std::abs(value);
  if (value == 0 || !std::isfinite(value)) return 1;
  return std::max(std::abs(value), format.smallest_normal());
}

/// Whether a sum of huge products gives an infinity, NaN or zero depends on the order of its terms.
void keep_products_finite(std::vector<double>& values, const FloatFormat& format) {
  const int exponent = std::ilogb(format.max) + 1;
  if (exponent < std::numeric_limits<float>::max_exponent) return;
  // In float32, 2^48: its square leaves room for 2^32 terms.
  const int limit = 3 * exponent / 8;
  const double largest = std::ldexp(1.0, limit);
  for (double& value : values) {
    if (std::abs(value) > largest) value = std::ldexp(value, limit - exponent);
  }
}

}  // namespace

void restrict_values(std::vector<double>& values, const Run& run) {
  const FloatFormat format = float_format(run.dtype);
  if (run.sums_products) keep_products_finite(values, format);
  const auto each = [&](const auto& map) { std::ranges::transform(values, values.begin(), map); };
  if (run.multiplies_many && is_ordinary(run.fill)) {
    // The mean of a normal value's magnitude is 0.8, so long products stay near 1.
    each([](double value) { return std::copysign(std::exp2((std::abs(value) - 0.8) / 8), value); });
  }
  const auto is = [&](spec::ValueKind kind) {
    return run.domain != nullptr && run.domain->kind == kind;
  };
  if (is(spec::ValueKind::range)) each([&](double value) { return in_range(value, run, format); });
  if (is(spec::ValueKind::positive))
    each([&](double value) { return positive(value, run, format); });
  if (run.finite) {
    each([](double value) { return std::isfinite(value) ? value : std::copysign(3.0, value); });
  }
}

void restrict_values(std::vector<std::int64_t>& values, const Run& run) {
  if (run.domain == nullptr || run.domain->kind != spec::ValueKind::positive) return;
  const std::int64_t largest = integer_range(run.dtype).max;
  for (std::int64_t& value : values) {
    value = std::clamp<std::int64_t>(value < 0 ? -(value + 1) : value, 1, largest);
  }
}

void avoid_undefined_division(const at::Tensor& dividend, const at::Tensor& divisor) {
  if (!at::isIntegralType(divisor.scalar_type(), /*includeBool=*/false)) return;
  divisor.masked_fill_(divisor.eq(0), 5);
  if (divisor.is_signed() && dividend.scalar_type() == divisor.scalar_type()) {
    at::Tensor lowest = dividend.eq(integer_range(dtype_of(dividend)).min);
    if (dividend.sizes() != divisor.sizes()) lowest = lowest.any();
    divisor.masked_fill_(divisor.eq(-1).logical_and(lowest), -5);
  }
}

}  // namespace poolcheck::inputs
