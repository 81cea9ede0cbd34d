#include "check/shared_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/errors.hpp"

namespace poolcheck::check {

std::size_t SharedMemory::reserve(std::size_t bytes) {
  return std::exchange(reserved_, reserved_ + (bytes / kAlignment + 1) * kAlignment);
}

void SharedMemory::map(std::size_t bytes) {
  unmap();
  void* start = ftruncate(file_.get(), static_cast<off_t>(bytes)) == 0
                    ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) {
    const bool limited = errno == EFBIG;
    const std::string reason = fmt::format("cannot share {} bytes with Python", bytes);
    if (limited) throw Unavailable(reason + ": raise the limit on file sizes with `ulimit -f`");
    throw OutOfMemory(reason);
  }
  mapped_ = {static_cast<std::byte*>(start), bytes};
}

void SharedMemory::unmap() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
  mapped_ = {};
}

}  // namespace poolcheck::check
