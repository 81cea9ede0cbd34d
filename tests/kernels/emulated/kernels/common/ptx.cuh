#pragma once

// Stands in for src/kernels/common/ptx.cuh and for CUDA's own names, on the host.

#include "machine.hpp"

#define threadIdx machine->thread
#define blockIdx machine->block

namespace poolcheck::kernels {

inline Machine* machine = nullptr;

inline void __syncthreads() { machine->barrier(); }

template <class Value>
Value __shfl_xor_sync(u32 /*lanes*/, Value value, int distance) {
  using Bits = Either<sizeof(Value) == 8, u64, u32>;
  return bits_as<Value>(static_cast<Bits>(machine->exchange(bits_as<Bits>(value), distance)));
}

inline u32 __byte_perm(u32 low, u32 high, u32 selector) {
  const u64 bytes = low | u64{high} << 32;
  u32 word = 0;
  for (int i = 0; i < 4; ++i) word |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return word;
}

inline u32 __funnelshift_lc(u32 low, u32 high, u32 by) {
  return static_cast<u32>((low | u64{high} << 32) << lesser(by, 32U) >> 32);
}

inline float __saturatef(float value) { return fminf(fmaxf(value, 0), 1); }

inline u8* shared_memory() { return machine->shared; }

template <class Value>
Value settled(Value value) {
  return value;
}

inline u64 joined(u32 low, u32 high) { return low | u64{high} << 32; }

template <Space Where, int Bytes>
void load_words(u32* words, const void* from) {
  words[0] = 0;
  machine->load(Where, words, from, Bytes);
}

template <Space Where, int Bytes>
void store_words(void* to, const u32* words) {
  machine->store(Where, to, words, Bytes);
}

inline void start_copy(void* to, const void* from, bool wanted) {
  if (wanted) machine->start_copy(to, from);
}
inline void finish_copies() { machine->finish_copies(); }

inline void cluster_barrier() { machine->cluster_barrier(); }
inline void send_to_first_block(u32* to, u32 word) { machine->send_to_first_block(to, word); }

template <class T>
u32 round_pair(float low, float high) {
  return narrow<T>(low).bits | u32{narrow<T>(high).bits} << 16;
}

template <class T>
u32 pair_wins(u32 later, u32 best) {
  using Lane = Either<is_real<T>, T, i16>;
  u32 wins = 0;
  for (const int shift : (int[]){0, 16}) {
    const auto one = widen(bits_as<Lane>(static_cast<u16>(later >> shift)));
    const auto other = widen(bits_as<Lane>(static_cast<u16>(best >> shift)));
    if (one > other || one != one) wins |= 0xffffU << shift;
  }
  return wins;
}

template <class T>
u32 pair_maximum(u32 a, u32 b) {
  return (b & pair_wins<T>(b, a)) | (a & ~pair_wins<T>(b, a));
}

inline float flushed(float value) { return fabsf(value) < 0x1p-126F ? value * 0 : value; }

/// As far off as the hardware may be, to a side that the last bit picks.
inline float roughened(double value, double error) {
  const auto near = static_cast<float>(value);
  if (!isfinite(near)) return near;
  return flushed(static_cast<float>(value + (bits_as<u32>(near) % 2 == 0 ? error : -error)));
}

inline float rough_reciprocal(float value) {
  const double exact = 1.0 / flushed(value);
  return roughened(exact, exact * 0x1p-24);
}
inline float rough_log2(float value) {
  const double exact = log2(static_cast<double>(flushed(value)));
  return roughened(exact, greater(fabs(exact), 1.0) * 0x1p-22);
}
inline float rough_exp2(float value) {
  const double exact = exp2(static_cast<double>(flushed(value)));
  return roughened(exact, exact * 0x1p-22);
}

}  // namespace poolcheck::kernels
