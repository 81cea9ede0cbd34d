// Kernels whose cost is known by construction. Inline PTX keeps the compiler from changing it.

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each thread reads three words, runs one PTX statement on them, and writes one word.
#define ONE_STATEMENT(name, ptx)                                                     \
  extern "C" __global__ void name(const unsigned* input, unsigned* output) {         \
    const unsigned i = thread_index();                                               \
    const unsigned count = gridDim.x * blockDim.x;                                   \
    unsigned result;                                                                 \
    asm volatile("{.reg .b16 a, b, c; .reg .pred p; " ptx "}"                        \
                 : "=r"(result)                                                      \
                 : "r"(input[i]), "r"(input[count + i]), "r"(input[2 * count + i])); \
    output[i] = result;                                                              \
  }

ONE_STATEMENT(add_float, "add.rn.f32 %0, %1, %2;")
ONE_STATEMENT(multiply_float, "mul.rn.f32 %0, %1, %2;")
ONE_STATEMENT(fma_float, "fma.rn.f32 %0, %1, %2, %3;")
ONE_STATEMENT(max_float, "max.f32 %0, %1, %2;")
ONE_STATEMENT(compare_float, "setp.gt.f32 p, %1, %2; selp.b32 %0, %3, 7, p;")
ONE_STATEMENT(exp_float, "ex2.approx.ftz.f32 %0, %1;")
ONE_STATEMENT(negate_float, "neg.f32 %0, %1;")
ONE_STATEMENT(add_half2, "add.rn.f16x2 %0, %1, %2;")
ONE_STATEMENT(multiply_half2, "mul.rn.f16x2 %0, %1, %2;")
ONE_STATEMENT(fma_half2, "fma.rn.f16x2 %0, %1, %2, %3;")
ONE_STATEMENT(max_half2, "max.NaN.f16x2 %0, %1, %2;")
ONE_STATEMENT(add_bfloat2, "add.rn.bf16x2 %0, %1, %2;")
ONE_STATEMENT(multiply_bfloat2, "mul.rn.bf16x2 %0, %1, %2;")
ONE_STATEMENT(add_half,
              "cvt.u16.u32 a, %1; cvt.u16.u32 b, %2; add.rn.f16 c, a, b; cvt.u32.u16 %0, c;")
ONE_STATEMENT(widen_half, "cvt.u16.u32 a, %1; cvt.f32.f16 %0, a;")
ONE_STATEMENT(narrow_floats, "cvt.rn.f16x2.f32 %0, %1, %2;")
ONE_STATEMENT(divide_integers, "div.u32 %0, %1, %2;")
ONE_STATEMENT(divide_shorts,
              "cvt.u16.u32 a, %1; cvt.u16.u32 b, %2; div.u16 c, a, b; cvt.u32.u16 %0, c;")

extern "C" __global__ void add_double(const double* input, double* output) {
  output[thread_index()] = input[thread_index()] + 1.5;
}

// Only a quarter of the threads add.
extern "C" __global__ void add_predicated(const float* input, float* output) {
  float value = input[thread_index()];
  if (threadIdx.x % 4 == 0) asm volatile("add.rn.f32 %0, %0, %0;" : "+f"(value));
  output[thread_index()] = value;
}

__device__ __noinline__ float twice(float value) { return __fadd_rn(value, value); }

extern "C" __global__ void add_in_helper(const float* input, float* output) {
  output[thread_index()] = __fadd_rn(twice(input[thread_index()]), 1.5F);
}

// Asks L2 to keep what it reads.
extern "C" __global__ void copy_evict_last(const unsigned* input, unsigned* output) {
  unsigned value;
  asm("{.reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
      "ld.global.L2::cache_hint.u32 %0, [%1], policy;}"
      : "=r"(value)
      : "l"(input + thread_index() / 4));
  output[thread_index()] = value;
}

// One 16 x 8 x 16 product for each warp.
extern "C" __global__ void tensor_warp(const unsigned* input, float4* output) {
  const unsigned word = input[thread_index()];
  float4 sum = {};
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(word));
  output[thread_index()] = sum;
}

extern "C" __global__ void copy_vectors(const uint4* input, uint4* output) {
  output[thread_index()] = input[thread_index()];
}

// Reads 16 bytes a thread, a word at a time; lanes are 16 bytes apart in each load.
extern "C" __global__ void read_uncoalesced(const volatile unsigned* input, unsigned char* output) {
  const unsigned first = 4 * thread_index();
  output[thread_index()] = input[first] ^ input[first + 1] ^ input[first + 2] ^ input[first + 3];
}

extern "C" __global__ void reduce_atomically(const float* input, float* output) {
  atomicAdd(&output[thread_index()], input[thread_index()]);
}

extern "C" __global__ void exchange_atomically(unsigned* input, unsigned* output) {
  output[thread_index()] = atomicExch(&input[thread_index()], 0x3c003c00);
}

// The block's 16 bytes a thread leave shared memory in one bulk instruction.
#define IN_BULK(name, instruction)                                                            \
  extern "C" __global__ void name(const uint4* input, uint4* output) {                        \
    __shared__ uint4 tile[256];                                                               \
    tile[threadIdx.x] = input[thread_index()];                                                \
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");                              \
    __syncthreads();                                                                          \
    if (threadIdx.x != 0) return;                                                             \
    const auto from = static_cast<unsigned>(__cvta_generic_to_shared(tile));                  \
    asm volatile(instruction " [%0], [%1], 4096;" ::"l"(output + thread_index()), "r"(from)); \
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");     \
  }
IN_BULK(store_in_bulk, "cp.async.bulk.global.shared::cta.bulk_group")
IN_BULK(reduce_in_bulk, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32")
