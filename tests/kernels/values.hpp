#pragma once

// The data that a tuned path and the general path are given, and when their answers agree. Host
// and device.

#include "kernels/common/portable.hpp"

namespace poolcheck::kernels {

enum class Values : u8 {
  ordinary,  ///< Bell-shaped about 0.
  hostile,   ///< In stretches: ordinary, with NaN, with infinities, tied, and all but the lowest.
  any_bits,
};

PC_FN u64 scrambled(u64 bits) {
  bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U + 1;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
  return bits ^ bits >> 32;
}

template <class T>
PC_FN T value_at(Values values, u64 seed, u64 index) {
  const u64 rng = scrambled(scrambled(seed) + index);
  if constexpr (same<T, bool>) {
    return rng % 2 != 0;
  } else {
    T any;
    memcpy(&any, &rng, sizeof(T));
    if (values == Values::any_bits) return any;
    const auto part = [&](int shift) {
      return static_cast<float>(rng >> shift & 0xffff) - 32767.5F;
    };
    const float bell = (part(0) + part(16) + part(32)) / (is_real<T> ? 32768 : 1024);
    const u64 odds = rng >> 48;
    switch (values == Values::ordinary ? 0 : scrambled(seed + index / 331) % 6) {
      case 1:
        if (odds % 13 == 0) return is_real<T> ? narrow<T>(bits_as<float>(0x7fc00000U)) : any;
        break;
      case 2:
        if (odds % 17 == 0) return is_real<T> ? narrow<T>(bell / 0.0F) : any;
        break;
      case 3:
        return narrow<T>(static_cast<int>(odds % 4) - 2);
      case 4:
        if (odds % 61 != 0) return lowest<T>();
        break;
      default:
        break;
    }
    return is_real<T> ? narrow<T>(bell) : narrow<T>(static_cast<int>(bell));
  }
}

/// Unless `exact`, floats may differ by their rounding, and by float32's on operands near 1.
template <class T>
PC_FN bool agree(T one, T other, bool exact) {
  const Wide<T> a = widen(one);
  const Wide<T> b = widen(other);
  if (a == b || (a != a && b != b)) return true;
  if constexpr (is_real<T>) {
    constexpr float last_place = same<T, BFloat> ? 0x1p-7F : same<T, Half> ? 0x1p-10F : 0x1p-21F;
    return !exact && fabsf(a - b) <= lesser(fabsf(a), fabsf(b)) * last_place + 1e-5F;
  }
  return false;
}

}  // namespace poolcheck::kernels
