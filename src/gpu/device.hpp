#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

namespace poolcheck::gpu {

/// A CUDA, NVRTC or CUPTI call failed. After a kernel's fault the process's context is lost.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct DeviceInfo {
  std::string name;
  std::string id;        ///< Of this one card, or this part of one.
  int architecture = 0;  ///< 90 for compute capability 9.0.
  int multiprocessors = 0;
  std::size_t l2_bytes = 0;
  bool l2_can_persist = false;       ///< Whether a kernel can ask L2 to keep its lines.
  std::size_t max_shared_bytes = 0;  ///< For one block.
  std::string driver_version;
  std::string cuda_version;
};

/// Whether this build has the CUDA toolkit. Without it every function below but the next two
/// throws Unavailable.
bool built_with_cuda();
/// 0 with no driver, no GPU or no toolkit.
int device_count();
std::string why_no_device();

/// Picks this process's GPU, once.
void select_device(int index);
const DeviceInfo& current_device();
std::size_t free_bytes();
/// Waits for every stream. Throws Error if a launch failed or a kernel faulted.
void synchronize();

/// Device memory, aligned to 256 bytes. `allocate` throws OutOfMemory.
using Buffer = std::unique_ptr<void, void (*)(void*)>;
Buffer allocate(std::size_t bytes);

/// A cudaStream_t that does not wait for the default stream.
using Stream = std::unique_ptr<void, void (*)(void*)>;
Stream make_stream();

/// Between any mix of host and device memory. Both have finished when they return.
void copy(void* to, const void* from, std::size_t bytes);
void fill(void* to, unsigned char byte, std::size_t bytes);
/// The same in a stream's order. Call `synchronize` before the result is used.
void start_copy(void* to, const void* from, std::size_t bytes, void* stream);
void start_fill(void* to, unsigned char byte, std::size_t bytes, void* stream);

}  // namespace poolcheck::gpu
