#include "gpu/device.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "gpu/nvml.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

DeviceInfo describe_current_device() {
  const cudaDeviceProp properties = current_properties();
  const std::string_view uuid(properties.uuid.bytes, sizeof properties.uuid.bytes);
  return {.name = properties.name,
          .id = fingerprint(uuid),
          .architecture = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .l2_can_persist = properties.persistingL2CacheMaxSize > 0,
          .max_shared_bytes = properties.sharedMemPerBlockOptin,
          .driver_version = read_driver_version().value_or("unknown"),
          .cuda_version = fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10)};
}

}  // namespace

bool built_with_cuda() { return true; }

int device_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string why_no_device() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    return "this machine has no NVIDIA driver";
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

void select_device(int index) {
  const int count = device_count();
  if (count == 0) throw Unavailable("there is no GPU: " + why_no_device());
  if (index < 0 || index >= count) {
    throw Unavailable(
        fmt::format("there is no cuda:{}: this machine's last GPU is cuda:{}", index, count - 1));
  }
  POOLCHECK_CALL(cudaSetDevice, index);
  // Other threads start on device 0, so describe the device from this one.
  current_device();
}

const DeviceInfo& current_device() {
  static const DeviceInfo info = describe_current_device();
  return info;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  POOLCHECK_CALL(cudaMemGetInfo, &free, &total);
  return free;
}

void synchronize() {
  // A launch that was refused, for too large a grid say, shows only here.
  check(cudaGetLastError(), "a launch");
  check(cudaDeviceSynchronize(), "a kernel");
}

Buffer allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory(fmt::format("the GPU has no room for {} more bytes", bytes));
  }
  check(status, "cudaMalloc");
  return {memory, [](void* owned) { cudaFree(owned); }};
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  POOLCHECK_CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return {stream, [](void* owned) { cudaStreamDestroy(static_cast<cudaStream_t>(owned)); }};
}

void copy(void* to, const void* from, std::size_t bytes) {
  POOLCHECK_CALL(cudaMemcpy, to, from, bytes, cudaMemcpyDefault);
  POOLCHECK_CALL(cudaStreamSynchronize, nullptr);
}

void fill(void* to, unsigned char byte, std::size_t bytes) {
  POOLCHECK_CALL(cudaMemset, to, byte, bytes);
  POOLCHECK_CALL(cudaStreamSynchronize, nullptr);
}

void start_copy(void* to, const void* from, std::size_t bytes, void* stream) {
  POOLCHECK_CALL(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault,
                 static_cast<cudaStream_t>(stream));
}

void start_fill(void* to, unsigned char byte, std::size_t bytes, void* stream) {
  POOLCHECK_CALL(cudaMemsetAsync, to, byte, bytes, static_cast<cudaStream_t>(stream));
}

}  // namespace poolcheck::gpu
