#include "gpu/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "cost/statistics.hpp"
#include "gpu/device.hpp"
#include "gpu/device_cache.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

constexpr std::uint64_t kVectorBytes = 16;

std::uint64_t divide_up(std::uint64_t count, std::uint64_t by) { return (count + by - 1) / by; }

struct StreamPlan {
  Kernel kernel;
  unsigned depth;
  unsigned threads;
};

/// The buffers of a plain stream.
class Streamer {
 public:
  explicit Streamer(StreamBytes bytes)
      : reads_(divide_up(std::max<std::int64_t>(bytes.read, 0), kVectorBytes)),
        writes_(divide_up(bytes.written, kVectorBytes)),
        input_(allocate((reads_ + 1) * kVectorBytes)),
        output_(allocate((writes_ + 1) * kVectorBytes)) {
    fill(input_.get(), 0x5a, reads_ * kVectorBytes);
  }

  void launch(const StreamPlan& plan) const {
    const auto blocks = static_cast<unsigned>(divide_up(
        std::max({reads_, writes_, std::uint64_t{1}}), std::uint64_t{plan.threads} * plan.depth));
    // A slice is whole 128-byte lines, so that no two blocks share one.
    const auto slice = [&](std::uint64_t vectors) {
      return static_cast<unsigned>(8 * divide_up(vectors, std::uint64_t{8} * blocks));
    };
    plan.kernel.launch({{blocks}, {plan.threads}}, nullptr, input_.get(), reads_, slice(reads_),
                       output_.get(), writes_, slice(writes_));
  }

 private:
  std::uint64_t reads_;
  std::uint64_t writes_;
  Buffer input_;
  Buffer output_;
};

const std::vector<StreamPlan>& stream_plans() {
  static const auto plans = [] {
    std::vector<StreamPlan> all;
    for (const char* hint : {"", "_evict"}) {
      for (const unsigned depth : {1U, 2U, 4U, 8U}) {
        const Kernel kernel(probe_source(),
                            fmt::format("poolcheck_stream_{}{}", depth, hint).c_str());
        for (const unsigned threads : {128U, 256U, 512U}) all.push_back({kernel, depth, threads});
      }
    }
    return all;
  }();
  return plans;
}

std::size_t find_fastest_plan(const Streamer& streamer) {
  constexpr int kTries = 3;
  const auto& plans = stream_plans();
  std::size_t launched = 0;
  const auto samples = sample_times({[&] { streamer.launch(plans[launched++ / kTries]); }},
                                    static_cast<int>(plans.size()) * kTries);
  std::vector<double> medians;
  for (std::size_t first = 0; first < samples.size(); first += kTries) {
    medians.push_back(cost::summarise(std::span(samples).subspan(first, kTries)).median_us);
  }
  return std::ranges::min_element(medians) - medians.begin();
}

const StreamPlan& fastest_plan(const Streamer& streamer, StreamBytes bytes) {
  static const DeviceCache cache("floors", probe_source());
  const std::string key = fmt::format("{}-{}", bytes.read, bytes.written);
  const std::string saved = cache.read(key);
  std::size_t index = stream_plans().size();
  std::from_chars(saved.data(), saved.data() + saved.size(), index);
  if (index >= stream_plans().size()) {
    index = find_fastest_plan(streamer);
    cache.write(key, std::to_string(index));
  }
  return stream_plans()[index];
}

}  // namespace

const Source& probe_source() {
  static const Source source{"#include \"gpu/probes.cuh\"\n",
                             {
#include "probes.inc"
                             }};
  return source;
}

void prepare_cold(const Work& work) {
  // By reading: a memset would leave dirty lines, whose write-back is billed to the next kernel.
  // L2 does not evict strictly the oldest line, hence several times its size.
  static const Streamer reader({5 * static_cast<std::int64_t>(current_device().l2_bytes), 0});
  static const StreamPlan plan{Kernel(probe_source(), kEmptyL2Kernel), 4, 256};
  if (work.prepare) work.prepare();
  synchronize();
  // Lines loaded as `evict_last`, as torch.compile's often are, outlast any amount of reading.
  if (current_device().l2_can_persist)
    check(cudaCtxResetPersistingL2Cache(), "cudaCtxResetPersistingL2Cache");
  reader.launch(plan);
  synchronize();
}

void mark_end_of_call() {
  static const Kernel marker(probe_source(), kEndOfCallKernel);
  marker.launch({}, nullptr);
}

Work empty_work() {
  return {[kernel = Kernel(probe_source(), "poolcheck_nothing")] { kernel.launch({}, nullptr); }};
}

Work streaming_floor(StreamBytes bytes) {
  const auto streamer = std::make_shared<Streamer>(bytes);
  return {[streamer, plan = &fastest_plan(*streamer, bytes)] { streamer->launch(*plan); }};
}

}  // namespace poolcheck::gpu
