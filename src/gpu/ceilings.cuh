// Loops of bare instructions, whose rates are the device's ceilings. Compiled by NVRTC.
// KERNEL(name) makes a kernel of one of them.
#pragma once

// The results are stored only if they equal this. They never do, but the compiler cannot know.
constexpr unsigned kNever = 0x9e3779b9;

template <class Word, int kCount>
__device__ void keep(unsigned* output, const Word (&results)[kCount]) {
  Word mixed = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) mixed ^= results[i];
  if (mixed == kNever) *output = kNever;
}

// 256 steps a round, on 8 independent chains of kWords registers, which hide the pipeline's
// latency. Only scalar steps are short enough for the loop's own instructions to matter.
template <class Word, int kWords, class Step>
__device__ void run_chains(unsigned* output, unsigned operand, int rounds, Step step) {
  Word chains[8 * kWords];
#pragma unroll
  for (int i = 0; i < 8 * kWords; ++i) chains[i] = operand * (threadIdx.x + i);
  constexpr int kUnrolled = kWords == 1 ? 256 : 8;
#pragma unroll 1
  for (int round = 0; round < rounds * (256 / kUnrolled); ++round) {
#pragma unroll
    for (int i = 0; i < kUnrolled; ++i) step(chains + i % 8 * kWords);
  }
  keep(output, chains);
}

#define CHAINS(name, Word, words, ...)                                                 \
  __device__ inline void name##_loop(unsigned* output, unsigned operand, int rounds) { \
    Word x[6];                                                                         \
    for (int i = 0; i < 6; ++i) x[i] = operand * (threadIdx.x + i);                    \
    run_chains<Word, words>(output, operand, rounds,                                   \
                            [&x](Word* sum) { asm volatile(__VA_ARGS__); });           \
  }
#define TWO(kind) kind(sum[0]), kind(sum[1])
#define OPERANDS(kind) kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3]), kind(x[4]), kind(x[5])
#define FOUR(kind) TWO(kind), kind(sum[2]), kind(sum[3])

using Long = unsigned long long;

CHAINS(fma_float32, unsigned, 1, "fma.rn.f32 %0, %0, %1, 0f3f000000;" : "+r"(*sum) : "r"(*x))
CHAINS(fma_half, unsigned, 1, "fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(*sum) : "r"(*x))
CHAINS(fma_float64, Long, 1, "fma.rn.f64 %0, %0, %1, %1;" : "+l"(*sum) : "l"(*x))

// A warp's matrix products. Sums are of halves where they can be: GeForce cards do those faster.
#define MMA(shape, types) "mma.sync.aligned." shape ".row.col." types " "
#define TWO_SUMS(a, b) "{%0,%1}, {" a "}, {" b "}, {%0,%1};"
#define FOUR_SUMS "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
// clang-format off
#if __CUDA_ARCH__ >= 750
CHAINS(mma_tensor16_k8, unsigned, 2, MMA("m16n8k8", "f16.f16.f16.f16") TWO_SUMS("%2,%3", "%6")
       : TWO("+r") : OPERANDS("r"))
CHAINS(mma_int8_k16, unsigned, 2, MMA("m8n8k16", "s32.s8.s8.s32") TWO_SUMS("%2", "%6")
       : TWO("+r") : OPERANDS("r"))
#endif
#if __CUDA_ARCH__ >= 800
CHAINS(mma_tensor16, unsigned, 2, MMA("m16n8k16", "f16.f16.f16.f16") TWO_SUMS("%2,%3,%4,%5", "%6,%7")
       : TWO("+r") : OPERANDS("r"))
CHAINS(mma_tf32, unsigned, 4, MMA("m16n8k8", "f32.tf32.tf32.f32") FOUR_SUMS
       : FOUR("+r") : OPERANDS("r"))
CHAINS(mma_int8, unsigned, 4, MMA("m16n8k32", "s32.s8.s8.s32") FOUR_SUMS
       : FOUR("+r") : OPERANDS("r"))
CHAINS(mma_float64_m8, Long, 2, MMA("m8n8k4", "f64.f64.f64.f64") TWO_SUMS("%2", "%6")
       : TWO("+l") : OPERANDS("l"))
#endif
#if __CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200
CHAINS(mma_fp8, unsigned, 2, MMA("m16n8k32", "f16.e4m3.e4m3.f16") TWO_SUMS("%2,%3,%4,%5", "%6,%7")
       : TWO("+r") : OPERANDS("r"))
#endif
#if __CUDA_ARCH__ == 900
CHAINS(mma_float64, Long, 4, MMA("m16n8k8", "f64.f64.f64.f64") FOUR_SUMS
       : FOUR("+l") : OPERANDS("l"))
// clang-format on

// A warpgroup's products of 64 x 128 x 32 bytes: A from registers, B from shared memory.
template <class Step>
__device__ void run_warpgroup(unsigned* output, unsigned operand, int rounds, Step step) {
  __shared__ alignas(128) unsigned tile[1024];
  for (unsigned i = threadIdx.x; i < 1024; i += blockDim.x) tile[i] = operand * (i + 1);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  // In units of 16 bytes: the address, then the steps between 8 x 16 byte blocks along K and N.
  const Long descriptor = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8 << 16 | 16ULL << 32;
  unsigned sums[64] = {};
#pragma unroll 1
  for (int round = 0; round < rounds * (256 / 8); ++round) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 8; ++i) step(sums, descriptor);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  keep(output, sums);
}

#define EIGHT(at)                                                                            \
  "+r"(sum[at]), "+r"(sum[at + 1]), "+r"(sum[at + 2]), "+r"(sum[at + 3]), "+r"(sum[at + 4]), \
      "+r"(sum[at + 5]), "+r"(sum[at + 6]), "+r"(sum[at + 7])
#define TEN(tens)                                                                               \
  "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens \
  "7,%" #tens "8,%" #tens "9,"
#define SUMS "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60,%61,%62,%63}"
#define WARPGROUP(name, shape_and_types, scales)                                                \
  __device__ inline void name##_loop(unsigned* output, unsigned operand, int rounds) {          \
    const unsigned x = operand * (threadIdx.x + 1);                                             \
    run_warpgroup(output, operand, rounds, [x](unsigned* sum, Long descriptor) {                \
      asm volatile("wgmma.mma_async.sync.aligned." shape_and_types " " SUMS                     \
                   ", {%64,%64,%64,%64}, %65, " scales ";"                                      \
                   : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), \
                     EIGHT(56)                                                                  \
                   : "r"(x), "l"(descriptor));                                                  \
    });                                                                                         \
  }
WARPGROUP(wgmma_tensor16, "m64n128k16.f32.bf16.bf16", "1, 1, 1, 0")
WARPGROUP(wgmma_tf32, "m64n128k8.f32.tf32.tf32", "1, 1, 1")
WARPGROUP(wgmma_fp8, "m64n128k32.f32.e4m3.e4m3", "1, 1, 1")
WARPGROUP(wgmma_int8, "m64n128k32.s32.s8.s8", "1")
#endif

// Each thread loads 8 vectors a round, past L1, from a buffer of `mask` + 1 vectors.
__device__ inline void read_l2_loop(unsigned* words, unsigned mask, int rounds) {
  const auto* buffer = reinterpret_cast<const uint4*>(words);
  unsigned mixed[1] = {};
  unsigned at = blockIdx.x * blockDim.x * 8 * rounds + threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 8; ++i, at += blockDim.x) {
      const uint4 value = __ldcg(buffer + (at & mask));
      mixed[0] ^= value.x ^ value.y ^ value.z ^ value.w;
    }
  }
  keep(words, mixed);
}

#define KERNEL(name)                                                                \
  extern "C" __global__ void name(unsigned* output, unsigned operand, int rounds) { \
    name##_loop(output, operand, rounds);                                           \
  }
