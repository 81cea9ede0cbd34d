#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/errors.hpp"
#include "harness/free_memory.hpp"
#include "harness/memory.hpp"

namespace poolcheck::harness {
namespace {

/// Unmapped on both sides of a block, so that an access far out of bounds crashes the kernel
/// instead of changing the reference's answer.
constexpr std::size_t kMoatBytes = std::size_t{64} << 20;

bool is_plain_copy(const Image& image) {
  return image.source != nullptr && image.used == nullptr && image.rotation == 0 && image.flip == 0;
}

template <class Unit>
void fill_units(const Image& image) {
  Unit* block = static_cast<Unit*>(image.block);
  const Index copied = image.source == nullptr ? 0 : image.span;
  std::fill(block, block + image.begin, Unit(image.filler));
  std::fill(block + image.begin + copied, block + image.count, Unit(image.filler));
  if (is_plain_copy(image)) {
    std::memcpy(block + image.begin, image.source, copied * sizeof(Unit));
    return;
  }
  for (Index at = image.begin; at < image.begin + copied; ++at)
    block[at] = unit_at<Unit>(image, at);
}

template <class Unit>
Tally inspect_units(const Image& image) {
  Tally tally;
  const Unit* block = static_cast<const Unit*>(image.block);
  const auto tally_range = [&](Index from, Index to) {
    for (Index at = from; at < to; ++at) tally_unit<Unit>(image, at, tally);
  };
  // The C library's bulk passes settle the usual outcome, that nothing changed, many times faster.
  const auto tally_band = [&](Index from, Index to) {
    const bool uniform =
        std::memcmp(block + from, block + from + 1, (to - from - 1) * sizeof(Unit)) == 0;
    if (!uniform || block[from] != Unit(image.filler)) tally_range(from, to);
  };
  tally_band(0, image.begin);
  tally_band(image.begin + image.span, image.count);

  const std::string_view storage(reinterpret_cast<const char*>(block + image.begin),
                                 image.span * sizeof(Unit));
  if (image.writable && image.used == nullptr) {
    tally.digest = std::hash<std::string_view>{}(storage);
  } else if (!is_plain_copy(image) ||
             std::memcmp(block + image.begin, image.source, storage.size()) != 0) {
    tally_range(image.begin, image.begin + image.span);
  }
  return tally;
}

class HostSpace final : public Memory {
 public:
  [[nodiscard]] DLDevice device() const override { return {kDLCPU, 0}; }
  [[nodiscard]] void* stream() const override { return nullptr; }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    require_room(static_cast<double>(bytes), available_host_bytes(), "host");
    const std::size_t mapped = bytes + 2 * kMoatBytes;
    void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
      std::shared_ptr<void> mapping(start, [mapped](void* own) { munmap(own, mapped); });
      void* block = static_cast<std::byte*>(start) + kMoatBytes;
      if (mprotect(block, bytes, PROT_READ | PROT_WRITE) == 0) return {std::move(mapping), block};
    }
    throw OutOfMemory(fmt::format("cannot map {} bytes of host memory", bytes));
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }

  void fill(std::span<const Image> images) override {
    for (const Image& image : images) {
      with_unit(image, [&]<class Unit>(Unit) { fill_units<Unit>(image); });
    }
  }

  std::vector<Tally> inspect(std::span<const Image> images) override {
    std::vector<Tally> tallies;
    for (const Image& image : images) {
      with_unit(image, [&]<class Unit>(Unit) { tallies.push_back(inspect_units<Unit>(image)); });
    }
    return tallies;
  }

  void wait() override {}
};

}  // namespace

std::unique_ptr<Memory> cpu_memory() { return std::make_unique<HostSpace>(); }

}  // namespace poolcheck::harness
