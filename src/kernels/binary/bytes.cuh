#pragma once

// Comparisons of 8-bit elements, four at a time in a word.

#include "kernels/binary/ops.hpp"

namespace poolcheck::kernels::binary {

template <Op Which, class T>
inline constexpr bool works_on_bytes = sizeof(T) == 1 && Which >= Op::maximum && !is_bitwise(Which);

inline constexpr u32 top_bits = 0x80808080;

// These two answer in each byte's top bit. Its other bits mean nothing.

PC_FN u32 bytes_not_zero(u32 word) { return word | ((word & ~top_bits) + ~top_bits); }

template <class T>
PC_FN u32 bytes_at_least(u32 a, u32 b) {
  // The top bit is lent to the subtraction, so that no borrow leaves a byte.
  const u32 by_low_bits = (a | top_bits) - (b & ~top_bits);
  const u32 by_top_bit = same<T, i8> ? b : a;
  return ((a ^ b) & by_top_bit) | (~(a ^ b) & by_low_bits);
}

template <Op Which, class T>
PC_FN u32 bytes_hold(u32 a, u32 b) {
  if constexpr (Which == Op::eq) return ~bytes_not_zero(a ^ b);
  if constexpr (Which == Op::ne) return bytes_not_zero(a ^ b);
  if constexpr (Which == Op::gt) return ~bytes_at_least<T>(b, a);
  if constexpr (Which == Op::lt) return ~bytes_at_least<T>(a, b);
  if constexpr (Which == Op::ge || Which == Op::maximum) return bytes_at_least<T>(a, b);
  if constexpr (Which == Op::le || Which == Op::minimum) return bytes_at_least<T>(b, a);
  if constexpr (Which == Op::logical_and) return bytes_not_zero(a) & bytes_not_zero(b);
  return bytes_not_zero(a | b);
}

template <Op Which, class T>
PC_FN u32 on_bytes(u32 a, u32 b) {
  const u32 holds = (bytes_hold<Which, T>(a, b) & top_bits) >> 7;
  if constexpr (gives_bool(Which)) return holds;
  const u32 of_a = holds * 0xff;
  return (a & of_a) | (b & ~of_a);
}

}  // namespace poolcheck::kernels::binary
