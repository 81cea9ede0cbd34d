#pragma once

#include <cstddef>
#include <span>

#include "base/process.hpp"

namespace poolcheck::check {

/// A file in memory, through which tensors pass to a Python host and back.
class SharedMemory {
 public:
  SharedMemory() = default;
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { unmap(); }

  [[nodiscard]] const Descriptor& file() const { return file_; }
  [[nodiscard]] std::byte* at(std::size_t offset) const { return &mapped_[offset]; }

  /// Begins a new layout. `reserve` gives each tensor's offset, and `map` then makes the room.
  void clear() { reserved_ = 0; }
  std::size_t reserve(std::size_t bytes);
  void map() { map(reserved_ + kAlignment); }
  /// Sets the file's size and maps it. Throws OutOfMemory, or Unavailable under `ulimit -f`.
  void map(std::size_t bytes);

 private:
  static constexpr std::size_t kAlignment = 256;

  void unmap();

  Descriptor file_ = memory_file("tensors");
  std::span<std::byte> mapped_;
  std::size_t reserved_ = 0;
};

}  // namespace poolcheck::check
