#pragma once

// What each binary op gives for one pair of elements. Host and device.

#include "kernels/common/portable.hpp"

namespace poolcheck::kernels::binary {

/// Grouped, since the functions below test ranges.
enum class Op : u8 {
  div,
  div_trunc,
  pow,
  lerp,
  floor_divide,
  remainder,
  add,
  add_scaled,  ///< Sub, too.
  mul,
  maximum,
  minimum,
  eq,
  ne,
  gt,
  lt,
  ge,
  le,
  logical_and,
  logical_or,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
};
inline constexpr int op_count = static_cast<int>(Op::bitwise_xor) + 1;

PC_FN constexpr bool gives_bool(Op op) { return op >= Op::eq && op <= Op::logical_or; }
PC_FN constexpr bool is_bitwise(Op op) { return op >= Op::bitwise_and; }
PC_FN constexpr bool is_defined(Op op, bool real) { return real ? !is_bitwise(op) : op > Op::lerp; }

template <Op Which, class T>
using Result = Either<gives_bool(Which), bool, T>;

/// `alpha` or `weight`.
struct Scalar {
  i64 integer;
  double real;
  float rounded;
  float complement;  ///< 1 - real, rounded once.
};

template <class W>
struct Division {
  W quotient;
  W remainder;
};

/// Python's divmod. PyTorch defines no answer for a zero divisor; it must not trap.
template <class I>
PC_FN Division<I> divide_integers(I a, I b) {
  if (b == 0) return {0, 0};
  if (b == -1) return {times(a, b), 0};
  if constexpr (sizeof(I) == 8) {
    // Most operands are small, and a long division is several times slower.
    if (a == static_cast<i32>(a) && b == static_cast<i32>(b)) {
      const Division<i32> narrow = divide_integers(static_cast<i32>(a), static_cast<i32>(b));
      return {narrow.quotient, narrow.remainder};
    }
  }
  const I rest = a % b;
  const bool differs = rest != 0 && (rest < 0) != (b < 0);
  return {a / b - differs, differs ? rest + b : rest};
}

PC_FN float floored_remainder(float a, float b) {
  const float rest = fmodf(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// In float64, where the quotient of any two floats is near enough to round to the right one.
PC_FN float floored_quotient(float a, float b) {
  if (b == 0) return a / b;
  const float rest = fmodf(a, b);  // Exact.
  const double whole = rint((static_cast<double>(a) - rest) / b);
  return static_cast<float>(rest != 0 && (rest < 0) != (b < 0) ? whole - 1 : whole);
}

/// Starts from the nearer end, so that weights 0 and 1 are exact. float64 keeps b - a finite.
PC_FN float interpolate(double a, double b, double weight) {
  return static_cast<float>(fabs(weight) < 0.5 ? a + weight * (b - a) : b - (b - a) * (1 - weight));
}

template <Op Which, class W>
PC_FN bool holds(W a, W b) {
  if constexpr (Which == Op::eq) return a == b;
  if constexpr (Which == Op::ne) return a != b;
  if constexpr (Which == Op::gt) return a > b;
  if constexpr (Which == Op::lt) return a < b;
  if constexpr (Which == Op::ge) return a >= b;
  if constexpr (Which == Op::le) return a <= b;
  if constexpr (Which == Op::logical_and) return a != 0 && b != 0;
  return a != 0 || b != 0;
}

template <Op Which, class I>
PC_FN I on_bits(I a, I b) {
  return Which == Op::bitwise_and ? a & b : Which == Op::bitwise_or ? a | b : a ^ b;
}

/// On widened elements. Narrowing the answer to bool makes `add` an or, and `mul` an and.
template <Op Which, class W>
PC_FN auto apply(W a, W b, const Scalar& scalar) {
  if constexpr (gives_bool(Which)) {
    return holds<Which>(a, b);
  } else if constexpr (is_bitwise(Which)) {
    return on_bits<Which>(a, b);
  } else if constexpr (Which == Op::add) {
    return plus(a, b);
  } else if constexpr (Which == Op::mul) {
    return times(a, b);
  } else if constexpr (Which == Op::maximum) {
    return maximum(a, b);
  } else if constexpr (Which == Op::minimum) {
    return b < a || b != b ? b : a;
  } else if constexpr (!is_real<W>) {
    if constexpr (Which == Op::add_scaled) return plus(a, times(static_cast<W>(scalar.integer), b));
    const Division<W> division = divide_integers(a, b);
    return Which == Op::remainder ? division.remainder : division.quotient;
  } else if constexpr (Which == Op::add_scaled) {
    return fmaf(scalar.rounded, b, a);
  } else if constexpr (Which == Op::div) {
    return a / b;
  } else if constexpr (Which == Op::div_trunc) {
    return static_cast<float>(trunc(static_cast<double>(a) / b));
  } else if constexpr (Which == Op::pow) {
    return powf(a, b);
  } else if constexpr (Which == Op::lerp) {
    return interpolate(a, b, scalar.real);
  } else if constexpr (Which == Op::floor_divide) {
    return floored_quotient(a, b);
  } else {
    return floored_remainder(a, b);
  }
}

}  // namespace poolcheck::kernels::binary
