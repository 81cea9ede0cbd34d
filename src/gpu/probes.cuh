// The kernels that poolcheck measures against. Compiled by NVRTC.
#pragma once

using Size = unsigned long long;

// No load yields it, as the buffers are filled with another byte, but the compiler cannot know.
constexpr unsigned kNever = 0x9e3779b9;

// Read-once data may be marked for early eviction, which leaves more of L2 to the output.
template <bool kEvictFirst>
__device__ uint4 load(const uint4* from) {
  return kEvictFirst ? __ldcs(from) : __ldg(from);
}

// Each block reads one contiguous slice and writes another, of at most kDepth vectors a thread.
template <int kDepth, bool kEvictFirst>
__device__ void stream(const uint4* input, Size reads, unsigned block_reads, uint4* output,
                       Size writes, unsigned block_writes) {
  uint4 mixed = {};
#pragma unroll
  for (int step = 0; step < kDepth; ++step) {
    const unsigned place = step * blockDim.x + threadIdx.x;
    const Size index = Size{blockIdx.x} * block_reads + place;
    const uint4 value =
        place < block_reads && index < reads ? load<kEvictFirst>(input + index) : uint4{};
    mixed = {mixed.x ^ value.x, mixed.y ^ value.y, mixed.z ^ value.z, mixed.w ^ value.w};
  }
#pragma unroll
  for (int step = 0; step < kDepth; ++step) {
    const unsigned place = step * blockDim.x + threadIdx.x;
    const Size index = Size{blockIdx.x} * block_writes + place;
    if (place < block_writes && index < writes) output[index] = mixed;
  }
  // Keeps the loads of a thread that has nothing to store.
  if (mixed.x == kNever) output[0] = mixed;
}

#define STREAM(name, depth, evict_first)                                                 \
  extern "C" __global__ void name(const uint4* input, Size reads, unsigned block_reads,  \
                                  uint4* output, Size writes, unsigned block_writes) {   \
    stream<depth, evict_first>(input, reads, block_reads, output, writes, block_writes); \
  }
STREAM(poolcheck_stream_1, 1, false)
STREAM(poolcheck_stream_2, 2, false)
STREAM(poolcheck_stream_4, 4, false)
STREAM(poolcheck_stream_8, 8, false)
STREAM(poolcheck_stream_1_evict, 1, true)
STREAM(poolcheck_stream_2_evict, 2, true)
STREAM(poolcheck_stream_4_evict, 4, true)
STREAM(poolcheck_stream_8_evict, 8, true)
// Under its own name, which marks the start of a timed call.
STREAM(poolcheck_empty_l2, 4, false)

extern "C" __global__ void poolcheck_end_of_call() {}

extern "C" __global__ void poolcheck_nothing() {}
