// The guards' passes over device memory, for NVRTC. Blocks are whole warps.
#include "harness/image.hpp"

using namespace poolcheck::harness;

__device__ inline Index first_position() { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline Index position_step() { return Index(gridDim.x) * blockDim.x; }

// Not generic lambdas, which NVRTC takes for host functions. Their loops stay rolled, since a first
// run waits for this file to compile.
struct Fill {
  const Image& image;

  template <class Unit>
  __device__ void operator()(Unit /*type*/) const {
#pragma unroll 1
    for (Index at = first_position(); at < image.count; at += position_step()) {
      static_cast<Unit*>(image.block)[at] = unit_at<Unit>(image, at);
    }
  }
};

struct Inspect {
  const Image& image;
  Tally& tally;

  template <class Unit>
  __device__ void operator()(Unit /*type*/) const {
#pragma unroll 1
    for (Index at = first_position(); at < image.count; at += position_step()) {
      tally_unit<Unit>(image, at, tally);
    }
  }
};

extern "C" __global__ void poolcheck_fill(Image image) { with_unit(image, Fill{image}); }

extern "C" __global__ void poolcheck_inspect(Image image, Tally* total) {
  Tally own;
  with_unit(image, Inspect{image, own});
  if (own.remaining != 0) {
    atomicAdd(&total->inside, own.inside);
    atomicAdd(&total->outside, own.outside);
    atomicMax(&total->remaining, own.remaining);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    own.digest += __shfl_down_sync(0xffffffffU, own.digest, lanes);
  }
  if (threadIdx.x % 32 == 0 && own.digest != 0) atomicAdd(&total->digest, own.digest);
}
