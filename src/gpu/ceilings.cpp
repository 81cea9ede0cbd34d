#include "gpu/ceilings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/json.hpp"
#include "cost/json.hpp"
#include "cost/statistics.hpp"
#include "gpu/activity.hpp"
#include "gpu/compile_queue.hpp"
#include "gpu/device.hpp"
#include "gpu/device_cache.hpp"
#include "gpu/probes.hpp"

namespace poolcheck::gpu {
namespace {

using Kind = cost::ArithmeticKind;

constexpr int kHopper = 90;
constexpr int kLatest = 999;
constexpr const char* kReadL2 = "read_l2";

constexpr int by_warp(int m, int n, int k) { return 2 * m * n * k / 32; }
constexpr int by_warpgroup(int k) { return 2 * 64 * 128 * k / 128; }

// Architectures 100 to 119 reach their rates only with tcgen05, for which there is no probe. They
// get no tensor ceiling, since a warp's products would give one that cuBLAS passes.
constexpr auto kProbes = std::to_array<RateProbe>({
    {"fma_float32", Kind::float32, 2, 0, kLatest},
    {"fma_half", Kind::half, 4, 0, kLatest},
    {"fma_float64", Kind::float64, 2, 0, kLatest},
    {"mma_float64_m8", Kind::float64, by_warp(8, 8, 4), 80, kLatest},
    {"mma_float64", Kind::float64, by_warp(16, 8, 8), kHopper, kHopper},
    {"mma_tensor16_k8", Kind::tensor16, by_warp(16, 8, 8), 75, 75},
    {"mma_int8_k16", Kind::int8, by_warp(8, 8, 16), 75, 75},
    {"mma_tensor16", Kind::tensor16, by_warp(16, 8, 16), 80, kHopper},
    {"mma_tf32", Kind::tf32, by_warp(16, 8, 8), 80, kHopper},
    {"mma_int8", Kind::int8, by_warp(16, 8, 32), 80, kHopper},
    {"mma_fp8", Kind::fp8, by_warp(16, 8, 32), 89, 89},
    {"wgmma_tensor16", Kind::tensor16, by_warpgroup(16), kHopper, kHopper},
    {"wgmma_tf32", Kind::tf32, by_warpgroup(8), kHopper, kHopper},
    {"wgmma_fp8", Kind::fp8, by_warpgroup(32), kHopper, kHopper},
    {"wgmma_int8", Kind::int8, by_warpgroup(32), kHopper, kHopper},
    {"mma_tensor16", Kind::tensor16, by_warp(16, 8, 16), 120, 129},
    {"mma_tf32", Kind::tf32, by_warp(16, 8, 8), 120, 129},
    {"mma_int8", Kind::int8, by_warp(16, 8, 32), 120, 129},
    {"mma_fp8", Kind::fp8, by_warp(16, 8, 32), 120, 129},
});

/// A ceiling is the best that was seen: other work on the GPU can only slow a sample.
double least_us(const Work& work, int samples = 5) {
  return std::ranges::min(sample_times(work, samples), {}, &cost::TimeSample::us).us;
}

/// A kernel of ceilings.cuh, on a grid that fills the GPU many times over.
class Loop {
 public:
  explicit Loop(const char* name)
      : kernel_(ceiling_source(name, current_device().architecture), name) {}

  /// The rounds that all its threads together do in a second.
  double rounds_per_second(void* memory, unsigned operand) const {
    // Long enough that starting and draining the grid take under 1%.
    constexpr double kLongEnoughUs = 2000;
    const auto work = [&](int rounds) {
      return Work{
          [=, this] { kernel_.launch({{blocks_}, {kThreads}}, nullptr, memory, operand, rounds); }};
    };
    const int rounds = 1 + static_cast<int>(kLongEnoughUs / least_us(work(1), 2));
    return 1e6 * rounds * kThreads * blocks_ / least_us(work(rounds));
  }

 private:
  static constexpr unsigned kThreads = 256;
  Kernel kernel_;
  unsigned blocks_ = 24 * static_cast<unsigned>(current_device().multiprocessors);
};

double dram_bytes_per_second() {
  // Large enough that what stays in L2 hardly counts.
  const auto size =
      static_cast<std::int64_t>(std::min(20 * current_device().l2_bytes, free_bytes() / 4));
  double best = 0;
  for (const StreamBytes bytes : {StreamBytes{size, 0}, StreamBytes{size, size}}) {
    best = std::max(best, 1e6 * static_cast<double>(bytes.read + bytes.written) /
                              least_us(streaming_floor(bytes)));
  }
  return best;
}

double l2_bytes_per_second() {
  constexpr std::size_t kVectorBytes = 16;
  constexpr int kVectorsPerRound = 8;
  // Each half of a split L2 keeps its own copy of a line.
  const std::size_t bytes = std::bit_floor(current_device().l2_bytes / 4);
  const Buffer buffer = allocate(bytes);
  fill(buffer.get(), 0, bytes);
  return kVectorsPerRound * kVectorBytes *
         Loop(kReadL2).rounds_per_second(buffer.get(),
                                         static_cast<unsigned>(bytes / kVectorBytes - 1));
}

/// With operands of 0 the GPU draws least power, and so keeps its highest clock.
double measure_rate(const RateProbe& probe) {
  constexpr double kInstructionsPerRound = 256;
  const Buffer output = allocate(sizeof(unsigned));
  return kInstructionsPerRound * probe.flops *
         Loop(probe.kernel).rounds_per_second(output.get(), /*operand=*/0);
}

cost::Ceilings measure_afresh() {
  const int architecture = current_device().architecture;
  const Recording recording;
  cost::Ceilings ceilings{.bytes_per_second = dram_bytes_per_second(),
                          .launch_us = cost::summarise(sample_times(empty_work(), 21)).median_us};
  ceilings.l2_bytes_per_second = l2_bytes_per_second();
  for (const RateProbe& probe : rate_probes(architecture)) {
    const auto* field =
        std::ranges::find(cost::kCeilingFields, probe.kind, &cost::CeilingField::kind);
    const double rate = measure_rate(probe);
    ceilings.*field->rate = std::max(ceilings.*field->rate, rate);
    if (std::string_view(probe.kernel).starts_with("mma_tensor16")) {
      ceilings.warp_tensor16_flops_per_second = rate;
    }
  }
  return ceilings;
}

}  // namespace

Source ceiling_source(const char* kernel, int architecture) {
  return {.text = fmt::format("#include \"gpu/ceilings.cuh\"\nKERNEL({})\n", kernel),
          .headers =
              {
#include "ceilings.inc"
              },
          .this_architecture_only = architecture == kHopper};
}

std::vector<RateProbe> rate_probes(int architecture) {
  std::vector<RateProbe> probes;
  std::ranges::copy_if(kProbes, std::back_inserter(probes), [&](const RateProbe& probe) {
    return probe.first_architecture <= architecture && architecture <= probe.last_architecture;
  });
  return probes;
}

void compile_probes_ahead() {
  const int architecture = current_device().architecture;
  compile_ahead(probe_source(), architecture);
  compile_ahead(ceiling_source(kReadL2, architecture), architecture);
  for (const RateProbe& probe : rate_probes(architecture)) {
    compile_ahead(ceiling_source(probe.kernel, architecture), architecture);
  }
}

const cost::Ceilings& device_ceilings() {
  static const cost::Ceilings ceilings = [] {
    const DeviceCache cache(cost::kCeilingsFolder,
                            ceiling_source(kReadL2, current_device().architecture));
    const std::string key = "ceilings.json";
    const Json saved = Json::parse(cache.read(key), nullptr, /*allow_exceptions=*/false);
    if (saved.is_object()) return saved.get<cost::Ceilings>();
    const cost::Ceilings measured = measure_afresh();
    cache.write(key, dump(measured));
    return measured;
  }();
  return ceilings;
}

}  // namespace poolcheck::gpu
