#pragma once

// Short, branch-free ways to the answers of the costly float ops. Each says whether it held for
// its operands; where it did not, the caller asks `apply`.

#include "kernels/binary/ops.hpp"
#include "kernels/common/ptx.cuh"

namespace poolcheck::kernels::binary {

struct Attempt {
  float value;
  bool held;
};

/// Adding this rounds anything under 2^22 to a whole number, which then fills the sum's low bits.
inline constexpr float rounder = 0x1.8p23F;

PC_FN bool signs_differ(float a, float b) { return (bits_as<i32>(a) ^ bits_as<i32>(b)) < 0; }

/// Floor division, its remainder, and truncating division. A whole number near a / b leaves a
/// residue that one fused multiply-add gets exactly, and its sign says which way that was rounded.
template <Op Which>
PC_FN Attempt whole_division(float a, float b) {
  const float nearest = fmaf(a, rough_reciprocal(b), rounder) - rounder;
  const float residue = fmaf(-nearest, b, a);
  const bool held = fabsf(nearest) < 0x1p22F && fabsf(residue) < fabsf(b);
  if constexpr (Which == Op::div_trunc) {
    const bool overshot = residue != 0 && signs_differ(residue, a);
    return {overshot ? nearest - copysignf(1, nearest) : nearest, held};
  } else {
    const bool overshot = residue != 0 && signs_differ(residue, b);
    if constexpr (Which == Op::remainder) return {overshot ? residue + b : residue, held};
    return {overshot ? nearest - 1 : nearest, held};
  }
}

template <Op Which, class T>
inline constexpr bool has_integer_shortcut =
    !is_real<T> && sizeof(T) <= 2 && (Which == Op::floor_divide || Which == Op::remainder);

/// As `divide_integers`, for operands of up to 16 bits. Adding 1 / (2 |b|) puts the quotient that
/// far from every whole number, and its error is 64 times less. So taking off a half and rounding
/// gives its floor.
template <Op Which>
PC_FN i32 short_division(i32 a, i32 b) {
  const auto as_float = [](i32 whole) {
    return bits_as<float>(bits_as<i32>(rounder) + whole) - rounder;
  };
  const float reciprocal = rough_reciprocal(as_float(b));
  const float shifted = fmaf(as_float(a), reciprocal, fmaf(0.5F, fabsf(reciprocal), -0.5F));
  // Only the low 16 bits count, and those of `rounder` are 0.
  const u32 quotient = bits_as<u32>(shifted + rounder);
  return b == 0 ? 0 : static_cast<i32>(Which == Op::remainder ? a - quotient * b : quotient);
}

/// Within a float32's last place, and exact where the quotient is: it rounds to the right half.
PC_FN Attempt half_quotient(float a, float b) {
  const float reciprocal = rough_reciprocal(b);
  const float rough = a * reciprocal;
  const float quotient = fmaf(fmaf(-rough, b, a), reciprocal, rough);
  return {quotient, quotient == quotient && reciprocal != 0};
}

/// The power of a negative base, from that of its size. The exponent is under 2^22.
PC_FN float signed_power(float size, float base, float exponent) {
  const float shifted = exponent + rounder;
  const u32 sign = bits_as<u32>(shifted) << 31 & bits_as<u32>(base);
  const bool undefined = base < 0 && shifted - rounder != exponent;
  return bits_as<float>(undefined ? 0x7fffffffU : bits_as<u32>(size) | sign);
}

/// With these bounds the error is under 2^-13, a quarter of a half's rounding.
PC_FN Attempt half_power(float base, float exponent) {
  const float logarithm = exponent * rough_log2(fabsf(base));
  return {signed_power(rough_exp2(logarithm), base, exponent),
          fabsf(exponent) <= 256 && fabsf(logarithm) < 126};
}

/// log2 of a positive, normal float, as the sum of two floats, good to about 2^-30 of itself.
struct Logarithm {
  float high;
  float low;

  PC_FN explicit Logarithm(float value) {
    // value = 2^power * (1 + f), with 1 + f between the square roots of 1/2 and 2.
    const u32 scale = (bits_as<u32>(value) - 0x3f3504f3U) & 0xff800000U;
    const float power = static_cast<float>(static_cast<i32>(scale)) * 0x1p-23F;
    const float f = bits_as<float>(bits_as<u32>(value) - scale) - 1;
    // log2(1 + f) = c * atanh(u), where u = f / (f + 2) and c = 2 / ln 2.
    const float reciprocal = rough_reciprocal(f + 2);
    const float u = f * reciprocal;
    const float u_low = fmaf(-u, f, fmaf(-2, u, f)) * reciprocal;
    constexpr double c = 2.8853900817779268;
    constexpr auto c_high = static_cast<float>(c);
    const float square = u * u;
    float series = c / 11;
    series = fmaf(series, square, c / 9);
    series = fmaf(series, square, c / 7);
    series = fmaf(series, square, c / 5);
    series = fmaf(series, square, c / 3) * square;
    const float head = fmaf(u, c_high, power);
    float rest = fmaf(u, c_high, power - head);
    rest = fmaf(u_low, fmaf(3, series, c_high), rest);
    rest = fmaf(u, c - c_high, rest);
    rest = fmaf(u, series, rest);
    high = head + rest;
    low = rest - (high - head);
  }
};

/// Within 2 units in the last place.
PC_FN Attempt float_power(float base, float exponent) {
  const Logarithm logarithm(fabsf(base));
  const float shifted = fmaf(exponent, logarithm.high, rounder);
  const float whole = shifted - rounder;
  const float x = fmaf(exponent, logarithm.low, fmaf(exponent, logarithm.high, -whole));
  // The Taylor series of 2^x, for x within a half of 0.
  float size = 1.525273380405984e-5F;
  size = fmaf(size, x, 1.540353039338161e-4F);
  size = fmaf(size, x, 1.333355814642844e-3F);
  size = fmaf(size, x, 9.618129107628477e-3F);
  size = fmaf(size, x, 5.550410866482158e-2F);
  size = fmaf(size, x, 2.402265069591007e-1F);
  size = fmaf(size, x, 6.931471805599453e-1F);
  size = fmaf(size, x, 1);
  size = bits_as<float>(bits_as<u32>(size) + (bits_as<u32>(shifted) << 23));
  const bool normal = fabsf(base) >= 0x1p-126F && fabsf(base) <= 0x1.fffffep127F;
  return {signed_power(size, base, exponent),
          normal && fabsf(whole) < 64 && fabsf(exponent) < 0x1p22F};
}

/// As `interpolate`, in float32. Only b - a can overflow where float64 does not.
PC_FN Attempt float_lerp(float a, float b, const Scalar& weight) {
  const bool from_start = fabsf(weight.rounded) < 0.5F;
  const float value =
      fmaf(from_start ? weight.rounded : -weight.complement, b - a, from_start ? a : b);
  return {value, fabsf(value) <= 0x1.fffffep127F};
}

template <Op Which, class T>
inline constexpr bool has_shortcut =
    is_real<T> && Which <= Op::remainder && (Which != Op::div || is_half<T>);

template <Op Which, class T>
PC_FN Attempt attempt(float a, float b, const Scalar& scalar) {
  if constexpr (Which == Op::div) {
    return half_quotient(a, b);
  } else if constexpr (Which == Op::pow) {
    return is_half<T> ? half_power(a, b) : float_power(a, b);
  } else if constexpr (Which == Op::lerp) {
    return float_lerp(a, b, scalar);
  } else {
    return whole_division<Which>(a, b);
  }
}

}  // namespace poolcheck::kernels::binary
