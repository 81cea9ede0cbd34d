#pragma once

// Every instruction that the tuned paths need and C++ cannot spell, for sm_80 and later.
// The tests put a host version in this file's place, to run the same kernels with no GPU.

#include "kernels/common/portable.hpp"

namespace poolcheck::kernels {

PC_FN u8* shared_memory() {
  extern __shared__ __align__(16) u8 dynamic_shared[];
  return dynamic_shared;
}

/// Hides how a value was made, which stops the compiler from making it again at every use.
template <class Value>
PC_FN Value settled(Value value) {
  if constexpr (sizeof(Value) == 8) {
    asm("" : "+l"(value));
  } else {
    asm("" : "+r"(value));
  }
  return value;
}

/// Spelt out, or the compiler may really shift and join the halves, at every use.
PC_FN u64 joined(u32 low, u32 high) {
  u64 whole;
  asm("mov.b64 %0, {%1, %2};" : "=l"(whole) : "r"(low), "r"(high));
  return whole;
}

/// An unsigned type that one instruction moves.
template <int Bytes>
using Chunk =
    Either<Bytes == 16, uint4,
           Either<Bytes == 8, uint2, Either<Bytes == 4, u32, Either<Bytes == 2, u16, u8>>>>;

template <class Whole>
PC_FN void to_words(u32* words, Whole chunk) {
  if constexpr (sizeof(Whole) == 16) {
    words[0] = chunk.x, words[1] = chunk.y, words[2] = chunk.z, words[3] = chunk.w;
  } else if constexpr (sizeof(Whole) == 8) {
    words[0] = chunk.x, words[1] = chunk.y;
  } else {
    words[0] = chunk;
  }
}

template <int Bytes>
PC_FN Chunk<Bytes> from_words(const u32* words) {
  if constexpr (Bytes == 16) {
    return {words[0], words[1], words[2], words[3]};
  } else if constexpr (Bytes == 8) {
    return {words[0], words[1]};
  } else {
    return static_cast<Chunk<Bytes>>(words[0]);
  }
}

/// Loads of under 4 bytes fill the word's low end.
template <Space Where, int Bytes>
PC_FN void load_words(u32* words, const void* from) {
  const auto* chunk = static_cast<const Chunk<Bytes>*>(from);
  if constexpr (Where == shared_space) {
    to_words(words, *chunk);
  } else if constexpr (Where == reused_space) {
    to_words(words, __ldg(chunk));
  } else {
    to_words(words, __ldcs(chunk));
  }
}

template <Space Where, int Bytes>
PC_FN void store_words(void* to, const u32* words) {
  if constexpr (Where == shared_space) {
    *static_cast<Chunk<Bytes>*>(to) = from_words<Bytes>(words);
  } else if constexpr (Bytes == 16) {
    // Spelt out, or the compiler may split the store, or lose track of its address space.
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words[0]), "r"(words[1]),
                 "r"(words[2]), "r"(words[3]));
  } else if constexpr (Bytes == 8) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(words[0]), "r"(words[1]));
  } else if constexpr (Bytes == 4) {
    asm volatile("st.global.u32 [%0], %1;" ::"l"(to), "r"(words[0]));
  } else if constexpr (Bytes == 2) {
    asm volatile("st.global.u16 [%0], %1;" ::"l"(to), "h"(from_words<2>(words)));
  } else {
    asm volatile("st.global.u8 [%0], %1;" ::"l"(to), "r"(words[0]));
  }
}

/// If `wanted`, starts to copy 16 bytes from global to shared memory.
/// The test is inside, since a branch would make the compiler work out each address afresh.
/// It takes no cache hint: with one, ptxas 13.0 emits an illegal instruction for some addresses.
PC_FN void start_copy(void* to, const void* from, bool wanted) {
  asm volatile(
      "{.reg .pred wanted; setp.ne.u32 wanted, %2, 0;"
      "@wanted cp.async.cg.shared.global [%0], [%1], 16;}"
      :
      : "r"(static_cast<u32>(__cvta_generic_to_shared(to))), "l"(from), "r"(u32{wanted})
      : "memory");
}

/// Waits for the copies that this thread started.
PC_FN void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Clusters need sm_90.

/// Waits for every thread of every block of the cluster.
PC_FN void cluster_barrier() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/// Stores to the shared memory of the cluster's first block, at the place that `to` has in this
/// block's. A cluster barrier must come before, so that the first block has started.
PC_FN void send_to_first_block(u32* to, u32 word) {
  asm volatile(
      "{.reg .u32 there; mapa.shared::cluster.u32 there, %0, 0; st.shared::cluster.u32 [there], "
      "%1;}"
      :
      : "r"(static_cast<u32>(__cvta_generic_to_shared(to))), "r"(word)
      : "memory");
}

// A pair is two elements of type T, each at the high end of one half of a word.

template <class T>
PC_FN u32 round_pair(float low, float high) {
  u32 pair;
  if constexpr (same<T, Half>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

/// NaN where either is.
template <class T>
PC_FN u32 pair_maximum(u32 a, u32 b) {
  if constexpr (!is_real<T>) {
    return __vmaxs2(a, b);
  } else if constexpr (same<T, Half>) {
    asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  } else {
    asm("max.NaN.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  }
  return a;
}

/// All ones in each half where `later` is greater than `best`, or is NaN.
template <class T>
PC_FN u32 pair_wins(u32 later, u32 best) {
  u32 above;
  u32 nan;
  if constexpr (same<T, Half>) {
    asm("set.gt.u32.f16x2 %0, %1, %2;" : "=r"(above) : "r"(later), "r"(best));
    asm("set.nan.u32.f16x2 %0, %1, %1;" : "=r"(nan) : "r"(later));
  } else {
#if __CUDA_ARCH__ >= 900
    asm("set.gt.u32.bf16x2 %0, %1, %2;" : "=r"(above) : "r"(later), "r"(best));
    asm("set.nan.u32.bf16x2 %0, %1, %1;" : "=r"(nan) : "r"(later));
#else
    const auto low = [](u32 pair) { return bits_as<float>(pair << 16); };
    const auto high = [](u32 pair) { return bits_as<float>(pair & 0xffff0000U); };
    above = (low(later) > low(best) ? 0xffffU : 0) | (high(later) > high(best) ? 0xffff0000U : 0);
    nan = (isnan(low(later)) ? 0xffffU : 0) | (isnan(high(later)) ? 0xffff0000U : 0);
#endif
  }
  return above | nan;
}

// The special-function unit: good to about 2^-22, with subnormals taken as zero.

PC_FN float rough_reciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
PC_FN float rough_log2(float value) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
PC_FN float rough_exp2(float value) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

}  // namespace poolcheck::kernels
