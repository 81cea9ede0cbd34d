#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "gpu/jit.hpp"
#include "harness/image.hpp"

namespace poolcheck::harness {

/// The memory that a kernel works in: the host's or a GPU's. Each operation has finished when it
/// returns.
class Memory {
 public:
  virtual ~Memory() = default;

  [[nodiscard]] virtual DLDevice device() const = 0;
  [[nodiscard]] virtual void* stream() const = 0;
  /// Aligned to 256 bytes. Throws OutOfMemory.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// Either side may be host memory.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(std::span<const Image> images) = 0;
  virtual std::vector<Tally> inspect(std::span<const Image> images) = 0;
  /// Waits for all that a kernel launched, on any stream.
  virtual void wait() = 0;
};

std::unique_ptr<Memory> cpu_memory();
/// The GPU that gpu::select_device picked.
std::unique_ptr<Memory> gpu_memory(int index);
/// The kernels behind `gpu_memory`.
gpu::Source sweep_source();

/// A block that is kept from case to case: allocating costs more than a small case does.
class Arena {
 public:
  /// The content is lost if the block has to grow.
  std::byte* reserve(Memory& memory, std::size_t bytes) {
    if (bytes > bytes_) {
      release();
      const std::size_t rounded = (bytes + kStep - 1) / kStep * kStep;
      block_ = memory.allocate(rounded);
      bytes_ = rounded;
    }
    return static_cast<std::byte*>(block_.get());
  }

  /// Gives a large block back, so that one large case does not starve those after it.
  void trim() {
    if (bytes_ > kKept) release();
  }

 private:
  static constexpr std::size_t kStep = std::size_t{4} << 20;
  static constexpr std::size_t kKept = std::size_t{256} << 20;

  void release() {
    block_.reset();
    bytes_ = 0;
  }

  std::shared_ptr<void> block_;
  std::size_t bytes_ = 0;
};

}  // namespace poolcheck::harness
