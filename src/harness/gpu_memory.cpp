#include <algorithm>

#include "gpu/device.hpp"
#include "harness/memory.hpp"

namespace poolcheck::harness {
namespace {

gpu::LaunchShape shape_for(const Image& image) {
  constexpr Index kThreads = 256;
  // Enough resident threads to fill the GPU, and few enough to keep the final atomics cheap.
  const Index most = Index{8} * gpu::current_device().multiprocessors;
  const Index blocks = std::clamp<Index>(image.count / kThreads, 1, most);
  return {.grid = {static_cast<unsigned>(blocks)}, .block = {kThreads}};
}

class DeviceSpace final : public Memory {
 public:
  explicit DeviceSpace(int index) : index_(index) {}

  [[nodiscard]] DLDevice device() const override { return {kDLCUDA, index_}; }
  [[nodiscard]] void* stream() const override { return stream_.get(); }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return gpu::allocate(bytes); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) gpu::copy(to, from, bytes);
  }

  void fill(std::span<const Image> images) override {
    for (const Image& image : images) fill_.launch(shape_for(image), stream(), image);
    wait();
  }

  std::vector<Tally> inspect(std::span<const Image> images) override {
    std::vector<Tally> tallies(images.size());
    if (images.empty()) return tallies;
    const std::size_t bytes = tallies.size() * sizeof(Tally);
    auto* totals = reinterpret_cast<Tally*>(tallies_.reserve(*this, bytes));
    // One wait for all: on a shared GPU, each costs a turn of every other process.
    gpu::start_fill(totals, 0, bytes, stream());
    for (std::size_t i = 0; i < images.size(); ++i) {
      inspect_.launch(shape_for(images[i]), stream(), images[i], totals + i);
    }
    gpu::start_copy(tallies.data(), totals, bytes, stream());
    wait();
    return tallies;
  }

  void wait() override { gpu::synchronize(); }

 private:
  int index_;
  gpu::Stream stream_ = gpu::make_stream();
  gpu::Kernel fill_{sweep_source(), "poolcheck_fill"};
  gpu::Kernel inspect_{sweep_source(), "poolcheck_inspect"};
  Arena tallies_;
};

}  // namespace

gpu::Source sweep_source() {
  return {"#include \"harness/sweeps.cuh\"\n",
          {
#include "sweep_sources.inc"
          }};
}

std::unique_ptr<Memory> gpu_memory(int index) { return std::make_unique<DeviceSpace>(index); }

}  // namespace poolcheck::harness
