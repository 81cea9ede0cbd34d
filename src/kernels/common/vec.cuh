#pragma once

#include "kernels/common/ptx.cuh"

namespace poolcheck::kernels {

/// N elements packed in registers. Every index must be a constant once loops are unrolled.
template <class T, int N>
struct Vec {
  static constexpr int size = sizeof(T);
  static constexpr int bytes = N * size;
  static constexpr int word_count = ceil_div(bytes, 4);
  using Bits = Either<size == 1, u8, Either<size == 2, u16, Either<size == 4, u32, u64>>>;

  u32 words[word_count];

  PC_FN static Vec filled(T element) {
    const u64 bits = bits_as<Bits>(element);
    const u64 repeated = size == 8 ? bits : bits * (~u64{0} / static_cast<Bits>(~u64{0}));
    Vec vec;
    PC_UNROLL
    for (int i = 0; i < word_count; ++i) vec.words[i] = static_cast<u32>(repeated >> i % 2 * 32);
    return vec;
  }

  /// Rounds or wraps each of N values.
  template <class From>
  PC_FN static Vec narrowed(const From* values) {
    Vec vec{};
    if constexpr (is_half<T> && N % 2 == 0) {
      PC_UNROLL
      for (int i = 0; i < N; i += 2) vec.words[i / 2] = round_pair<T>(values[i], values[i + 1]);
    } else if constexpr (same<T, bool>) {
      PC_UNROLL
      for (int i = 0; i < N; ++i) vec.words[i / 4] += settled(values[i] ? 1U << i % 4 * 8 : 0U);
    } else {
      PC_UNROLL
      for (int i = 0; i < N; ++i) vec.set(i, narrow<T>(values[i]));
    }
    return vec;
  }

  [[nodiscard]] PC_FN T get(int i) const {
    if constexpr (size == 8) {
      return bits_as<T>(joined(words[2 * i], words[2 * i + 1]));
    } else if constexpr (same<T, bool>) {
      return (words[i / 4] & 0xffU << i % 4 * 8) != 0;
    } else {
      return bits_as<T>(static_cast<Bits>(words[i * size / 4] >> i * size % 4 * 8));
    }
  }

  PC_FN void set(int i, T element) {
    const Bits bits = bits_as<Bits>(element);
    if constexpr (size == 8) {
      words[2 * i] = static_cast<u32>(bits);
      words[2 * i + 1] = static_cast<u32>(bits >> 32);
    } else {
      const int shift = i * size % 4 * 8;
      u32& word = words[i * size / 4];
      word = (word & ~(u32{static_cast<Bits>(~0U)} << shift)) | u32{bits} << shift;
    }
  }

  /// Fills the elements from `First`, which starts a word. `from` is aligned to their bytes, or 16.
  template <Space Where, int First = 0, int Count = N>
  PC_FN void load(const T* from) {
    constexpr int together = lesser(Count, 16 / size);
    PC_UNROLL
    for (int i = First; i < First + Count; i += together) {
      load_words<Where, together * size>(words + i * size / 4, from + i);
    }
  }

  template <Space Where>
  PC_FN void store(T* to) const {
    store_words<Where, bytes>(to, words);
  }

  /// The elements from `first`, a multiple of Count.
  template <int Count>
  [[nodiscard]] PC_FN Vec<T, Count> part(int first) const {
    Vec<T, Count> vec;
    PC_UNROLL
    for (int i = 0; i < vec.word_count; ++i) {
      vec.words[i] = words[first * size / 4 + i] >> first * size % 4 * 8;
    }
    return vec;
  }
};

template <Space Where, int N, class T>
PC_FN Vec<T, N> load_vec(const T* from) {
  Vec<T, N> vec;
  vec.template load<Where>(from);
  return vec;
}

}  // namespace poolcheck::kernels
