#include "base/number_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace poolcheck {

double FloatFormat::roundoff() const { return std::ldexp(1.0, -digits); }

double FloatFormat::smallest_normal() const { return std::ldexp(1.0, min_exponent); }

double FloatFormat::ulp(double value) const {
  const int exponent = value == 0 ? min_exponent : std::max(std::ilogb(value), min_exponent);
  return std::ldexp(1.0, exponent + 1 - digits);
}

double FloatFormat::round(double value) const {
  return std::nearbyint(value / ulp(value)) * ulp(value);
}

FloatFormat float_format(Dtype dtype) {
  switch (dtype) {
    case Dtype::float8_e4m3fn:
      return {4, -6, 448};
    case Dtype::float8_e4m3:
      return {4, -6, 240};
    case Dtype::float8_e4m3fnuz:
      return {4, -7, 240};
    case Dtype::float8_e5m2:
      return {3, -14, 57344};
    case Dtype::float8_e5m2fnuz:
      return {3, -15, 57344};
    case Dtype::float16:
      return {11, -14, 65504};
    case Dtype::bfloat16:
      return {8, -126, 0x1.fep127};
    case Dtype::float64:
    case Dtype::complex128:
      return {53, -1022, std::numeric_limits<double>::max()};
    default:
      return {24, -126, std::numeric_limits<float>::max()};
  }
}

IntegerRange integer_range(Dtype dtype) {
  if (dtype == Dtype::boolean) return {0, 1};
  if (dtype == Dtype::uint8) return {0, 255};
  const std::int64_t max = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * info(dtype).bytes);
  return {-max - 1, max};
}

bool has_infinity(Dtype dtype) {
  return dtype != Dtype::float8_e4m3fn && dtype != Dtype::float8_e4m3fnuz &&
         dtype != Dtype::float8_e5m2fnuz;
}

bool is_inexact(Dtype dtype) {
  const DtypeKind kind = info(dtype).kind;
  return kind == DtypeKind::floating || kind == DtypeKind::complex;
}

}  // namespace poolcheck
