#include "gpu/status.hpp"

#include <fmt/format.h>

#include "gpu/device.hpp"

namespace poolcheck::gpu {
namespace {

std::string_view remedy(CUptiResult status) {
  switch (status) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "this user may not read the GPU's counters (ERR_NVGPUCTRPERM): run as root or with "
             "CAP_SYS_ADMIN, or load the driver with NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
      return "another profiler is attached: detach it, or pass --measure none to run under it";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "another process holds the GPU's counters: stop it, or pause DCGM with "
             "`dcgmi profile --pause`";
    case CUPTI_ERROR_NOT_SUPPORTED:
    case CUPTI_ERROR_NOT_COMPATIBLE:
    case CUPTI_ERROR_INVALID_DEVICE:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
      return "CUPTI does not support this GPU or its mode: use a whole GPU that this CUDA toolkit "
             "knows, or pass --measure time";
    default:
      return "CUPTI failed; --measure time or --measure none asks less of it";
  }
}

}  // namespace

cudaDeviceProp current_properties() {
  int index = 0;
  cudaDeviceProp properties{};
  POOLCHECK_CALL(cudaGetDevice, &index);
  POOLCHECK_CALL(cudaGetDeviceProperties, &properties, index);
  return properties;
}

void check(cudaError_t status, std::string_view step) {
  if (status == cudaSuccess) return;
  // Or the next check would report this failure again.
  cudaGetLastError();
  throw Error(
      fmt::format("{} ({} in {})", cudaGetErrorString(status), cudaGetErrorName(status), step));
}

void check(CUptiResult status, std::string_view step) {
  if (status == CUPTI_SUCCESS) return;
  const char* name = "an unknown error";
  cuptiGetResultString(status, &name);
  throw Error(fmt::format("{} ({} in {})", remedy(status), name, step));
}

}  // namespace poolcheck::gpu
