#pragma once

#include <cstdint>

#include "base/dtype.hpp"

namespace poolcheck {

struct FloatFormat {
  int digits;        ///< Of the significand, in bits, with the hidden one.
  int min_exponent;  ///< The smallest normal number is 2 to this power.
  double max;

  /// The largest relative error of one rounding.
  [[nodiscard]] double roundoff() const;
  [[nodiscard]] double smallest_normal() const;
  /// The gap between numbers of this format around `value`. At 0 it is the smallest subnormal.
  [[nodiscard]] double ulp(double value) const;
  /// The nearest number of this format; `value` is within its range.
  [[nodiscard]] double round(double value) const;
};

/// Of a floating dtype, or of the parts of a complex one.
FloatFormat float_format(Dtype dtype);

struct IntegerRange {
  std::int64_t min;
  std::int64_t max;
};

IntegerRange integer_range(Dtype dtype);

/// Of a floating or complex dtype: the `fn` kinds of fp8 have none.
bool has_infinity(Dtype dtype);

/// Whether it is floating or complex.
bool is_inexact(Dtype dtype);

}  // namespace poolcheck
