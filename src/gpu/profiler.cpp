#include "gpu/profiler.hpp"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "gpu/device.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

/// The runtime fetches the driver's function, so that libcuda need not be linked.
CUcontext current_context() {
  synchronize();
  void* function = nullptr;
  POOLCHECK_CALL(cudaGetDriverEntryPointByVersion, "cuCtxGetCurrent", &function, 12000,
                 cudaEnableDefault, nullptr);
  CUcontext context = nullptr;
  if (reinterpret_cast<CUresult (*)(CUcontext*)>(function)(&context) != CUDA_SUCCESS) {
    throw Error("the CUDA driver has no context");
  }
  return context;
}

ProfilerTarget start_profiler() {
  CUcontext context = current_context();
  POOLCHECK_PARAMS(CUpti_Profiler_Initialize_Params, start);
  POOLCHECK_CALL(cuptiProfilerInitialize, &start);

  int device = 0;
  POOLCHECK_CALL(cudaGetDevice, &device);
  POOLCHECK_OLDEST_PARAMS(CUpti_Profiler_DeviceSupported_Params, support, api);
  support.cuDevice = device;
  support.api = CUPTI_PROFILER_RANGE_PROFILING;
  POOLCHECK_CALL(cuptiProfilerDeviceSupported, &support);
  if (support.isSupported != CUPTI_PROFILER_CONFIGURATION_SUPPORTED) {
    check(CUPTI_ERROR_NOT_SUPPORTED, "cuptiProfilerDeviceSupported");
  }

  POOLCHECK_PARAMS(CUpti_Device_GetChipName_Params, chip);
  chip.deviceIndex = device;
  POOLCHECK_CALL(cuptiDeviceGetChipName, &chip);
  return {context, static_cast<unsigned>(device), chip.pChipName};
}

}  // namespace

const ProfilerTarget& profiler_target() {
  static const ProfilerTarget target = start_profiler();
  return target;
}

}  // namespace poolcheck::gpu
