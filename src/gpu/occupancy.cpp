#include "gpu/occupancy.hpp"

#include <cuda_occupancy.h>

#include "gpu/status.hpp"

namespace poolcheck::gpu {

void work_out_occupancy(cost::LaunchResources& launch) {
  static const cudaOccDeviceProp device = current_properties();
  launch.blocks_per_multiprocessor = static_cast<double>(launch.blocks) / device.numSms;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = device.maxThreadsPerBlock;
  kernel.numRegs = launch.registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = launch.shared_bytes;
  const cudaOccDeviceState state;
  // It stays at no blocks for a GPU that is newer than the toolkit.
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, launch.threads,
                                          launch.shared_bytes);
  const int warps = (launch.threads + device.warpSize - 1) / device.warpSize;
  launch.occupancy = static_cast<double>(result.activeBlocksPerMultiprocessor) * warps *
                     device.warpSize / device.maxThreadsPerMultiprocessor;
}

}  // namespace poolcheck::gpu
