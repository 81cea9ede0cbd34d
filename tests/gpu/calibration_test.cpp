#include <cuda_runtime_api.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/files.hpp"
#include "cost/assess.hpp"
#include "cost/statistics.hpp"
#include "gpu/ceilings.hpp"
#include "gpu/device.hpp"
#include "gpu/jit.hpp"
#include "gpu/measure.hpp"
#include "gpu/probes.hpp"
#include "support/support.hpp"

namespace poolcheck::gpu {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Classes = std::map<std::string, std::int64_t>;

constexpr std::int64_t kThreads = 1 << 22;
constexpr std::int64_t kBufferBytes = 16 * kThreads;
// The calibration kernels use bulk copies and bfloat16 adds.
constexpr int kHopper = 90;

Source calibration_source() {
  return {read_file(test::source_dir() / "tests/gpu/calibration.cu"), {}};
}

/// Buffers and launches for the calibration kernels.
class Bench {
 public:
  Bench() {
    test::require_gpu();
    [[maybe_unused]] static const bool started = (start_measuring(cost::Level::all), true);
    select_device(0);
    keep_counters(true);
    if (current_device().architecture < kHopper) SKIP("the calibration kernels need sm_90");
    if (const std::string refusal = why_no_counters(); !refusal.empty()) SKIP(refusal);
    for (Buffer* buffer : {&input, &output, &scratch}) {
      *buffer = allocate(kBufferBytes);
      fill(buffer->get(), 0x3c, kBufferBytes);
    }
  }

  static Kernel kernel(const char* name) {
    static const Source source = calibration_source();
    return {source, name};
  }

  static void launch(const char* name, const Buffer& from, const Buffer& to,
                     void* stream = nullptr) {
    kernel(name).launch({{kThreads / 256}, {256}}, stream, from.get(), to.get());
  }

  [[nodiscard]] cost::Counters count(const char* name) const {
    return count([&] { launch(name, input, output); });
  }

  static cost::Counters count(const std::function<void()>& call) {
    call();
    cost::Counters counters = read_counters({call});
    CAPTURE(counters.why_no_traffic, counters.why_no_arithmetic);
    REQUIRE((counters.traffic && counters.arithmetic));
    return counters;
  }

  Buffer input{nullptr, nullptr};
  Buffer output{nullptr, nullptr};
  Buffer scratch{nullptr, nullptr};
};

void check_bytes(const cost::Counters& counters, std::int64_t read, std::int64_t written) {
  CHECK_THAT(counters.traffic->read, WithinAbs(read, 0.01 * read + 64 * 1024));
  CHECK(counters.traffic->written == written);
}

TEST_CASE("the measuring and calibration kernels compile") {
  CHECK(compile(calibration_source(), kHopper).starts_with("\177ELF"));
  for (const int architecture : {75, kHopper, 120}) {
    CHECK(compile(probe_source(), architecture).starts_with("\177ELF"));
  }
  for (const int architecture : {75, 89, kHopper, 100, 120}) {
    for (const RateProbe& probe : rate_probes(architecture)) {
      CAPTURE(architecture, probe.kernel);
      const std::string cubin = compile(ceiling_source(probe.kernel, architecture), architecture);
      CHECK(cubin.find(std::string(probe.kernel) + '\0') != std::string::npos);
    }
  }
  CHECK_THROWS_WITH(compile({"int broken = ;", {}}, kHopper),
                    ContainsSubstring("kernel.cu(1): error"));
}

TEST_CASE_METHOD(Bench, "FLOPs are exact in each class", "[gpu]") {
  struct Known {
    const char* kernel;
    Classes flops;
  };
  const std::vector<Known> table = {
      {"add_float", {{"add", kThreads}}},
      {"multiply_float", {{"multiply", kThreads}}},
      {"fma_float", {{"fma", 2 * kThreads}}},
      {"max_float", {{"compare", kThreads}}},
      {"compare_float", {{"compare", kThreads}}},
      {"exp_float", {{"special", kThreads}}},
      {"add_half2", {{"add", 2 * kThreads}}},
      {"multiply_half2", {{"multiply", 2 * kThreads}}},
      {"fma_half2", {{"fma", 4 * kThreads}}},
      {"max_half2", {{"compare", 2 * kThreads}}},
      {"add_bfloat2", {{"add", 2 * kThreads}}},
      {"multiply_bfloat2", {{"multiply", 2 * kThreads}}},
      {"add_half", {{"add", kThreads}}},
      {"add_double", {{"add", kThreads}}},
      {"add_predicated", {{"add", kThreads / 4}}},
      {"reduce_atomically", {{"add", kThreads}}},
      {"tensor_warp", {{"tensor", kThreads / 32 * 2 * 16 * 8 * 16}}},
      {"negate_float", {}},
      {"widen_half", {}},
      {"narrow_floats", {}},
      {"divide_integers", {}},
      {"divide_shorts", {}},
      {"reduce_in_bulk", {{"add", 4 * kThreads}}},
  };
  for (const Known& known : table) {
    CAPTURE(known.kernel);
    const cost::Arithmetic arithmetic = *count(known.kernel).arithmetic;
    CHECK(arithmetic.flops_by_class == known.flops);
    CHECK(arithmetic.unknown_opcodes.empty());
  }
}

TEST_CASE_METHOD(Bench, "FLOPs are of every kernel and all its functions, or missing", "[gpu]") {
  const Work work{[&] {
    launch("add_float", input, output);
    launch("add_in_helper", input, output);
  }};
  work.call();
  const cost::Counters counters = read_counters(work);
  if (counters.arithmetic) {
    CHECK(counters.arithmetic->flops_by_class == Classes{{"add", 3 * kThreads}});
  } else {
    CHECK_THAT(counters.why_no_arithmetic, ContainsSubstring("instructions of add_in_helper"));
  }
}

TEST_CASE_METHOD(Bench, "kernels of one name and size keep their own FLOPs", "[gpu]") {
  const auto twin = [&](const std::string& sign) {
    const Source source{
        "extern \"C\" __global__ void twin(const float* from, float* to) {"
        "to[threadIdx.x] = from[threadIdx.x] " +
            sign + " from[threadIdx.x + 32];}",
        {}};
    return [this, kernel = Kernel(source, "twin")] {
      kernel.launch({{1}, {32}}, nullptr, input.get(), output.get());
    };
  };
  const auto add = twin("+");
  const auto multiply = twin("*");
  CHECK(count(add).arithmetic->flops_by_class == Classes{{"add", 32}});
  CHECK(count(multiply).arithmetic->flops_by_class == Classes{{"multiply", 32}});
  CHECK(count(add).arithmetic->flops_by_class == Classes{{"add", 32}});

  const cost::Counters both = read_counters({[&] {
    add();
    multiply();
  }});
  if (both.arithmetic) {
    CHECK(both.arithmetic->flops_by_class == Classes{{"add", 32}, {"multiply", 32}});
  } else {
    CHECK_THAT(both.why_no_arithmetic, ContainsSubstring("2 kernels named twin"));
  }
}

TEST_CASE_METHOD(Bench, "a kernel cannot keep its inputs in L2 for the next call", "[gpu]") {
  check_bytes(count("copy_evict_last"), kThreads, 4 * kThreads);
}

TEST_CASE_METHOD(Bench, "bytes are counted for each kind of store", "[gpu]") {
  struct Known {
    const char* kernel;
    std::int64_t read;
    std::int64_t written;
  };
  // An atomic also reads the word that it changes.
  for (const Known& known :
       {Known{"copy_vectors", 16, 16}, Known{"fma_float", 12, 4}, Known{"read_uncoalesced", 16, 1},
        Known{"reduce_atomically", 8, 4}, Known{"exchange_atomically", 4, 8},
        Known{"store_in_bulk", 16, 16}, Known{"reduce_in_bulk", 32, 16}}) {
    CAPTURE(known.kernel);
    check_bytes(count(known.kernel), known.read * kThreads, known.written * kThreads);
  }
  for (const std::int64_t bytes : {kBufferBytes, std::int64_t{4096}}) {
    CAPTURE(bytes);
    check_bytes(count([&] { copy(output.get(), input.get(), bytes); }), bytes, bytes);
    check_bytes(count([&] { fill(output.get(), 1, bytes); }), 0, bytes);
  }
}

TEST_CASE_METHOD(Bench, "uncoalesced loads show in L1 traffic", "[gpu]") {
  const cost::Traffic coalesced = *count("copy_vectors").traffic;
  CHECK(coalesced.l1_read == coalesced.requested);
  const cost::Traffic scattered = *count("read_uncoalesced").traffic;
  CHECK(scattered.requested == kBufferBytes);
  CHECK(scattered.l1_read == 4 * kBufferBytes);
}

TEST_CASE_METHOD(Bench, "a detour through scratch memory is over", "[gpu]") {
  cost::Cost cost;
  cost.counters = count([&] {
    launch("copy_vectors", input, scratch);
    launch("copy_vectors", scratch, output);
  });
  const auto assessment = cost::assess({{0, 2 * kBufferBytes}, kBufferBytes}, cost, {});
  CHECK(assessment.bytes == cost::BytesVerdict::over);
  CHECK_THAT(assessment.why, ContainsSubstring("writes 2.0x the predicted bytes"));
}

TEST_CASE_METHOD(Bench, "every launch of a call is timed, and nothing else", "[gpu]") {
  const Stream side = make_stream();
  const auto hidden = [&] { launch("copy_vectors", input, output, side.get()); };
  const auto launches = [](const Work& work) { return sample_times(work, 2).back().launches; };
  CHECK(launches({hidden}) == 1);
  CHECK(launches({[] {}, hidden}) == 0);
  CHECK(launches({[&] {
          hidden();
          fill(scratch.get(), 0, 4096);
          copy(scratch.get(), input.get(), 4096);
        }}) == 3);
  check_bytes(count(hidden), kBufferBytes, kBufferBytes);
}

TEST_CASE_METHOD(Bench, "each launch has its own time, resources and counts", "[gpu]") {
  const auto call = [&] {
    launch("fma_float", input, output);
    fill(scratch.get(), 0, 4096);
    launch("copy_vectors", input, scratch);
    kernel("fma_float").launch({{4}, {64}}, nullptr, input.get(), output.get());
  };
  const std::vector<cost::LaunchCounts> counts = count(call).launches;
  REQUIRE(counts.size() == 4);
  const std::vector<std::pair<std::int64_t, std::int64_t>> flops_and_stores = {
      {2 * kThreads, 4 * kThreads}, {0, 4096}, {0, kBufferBytes}, {512, 1024}};
  for (std::size_t i = 0; i < counts.size(); ++i) {
    CAPTURE(i);
    CHECK(counts[i].flops == flops_and_stores[i].first);
    CHECK(counts[i].written == flops_and_stores[i].second);
  }
  const cost::Timing timing = cost::summarise(sample_times({call}, 4));
  double sum = 0;
  for (const cost::Launch& each : timing.timeline) sum += each.us;
  CHECK_THAT(sum, WithinAbs(timing.median_us, 0.001));
  CHECK(timing.timeline.at(1).name == "memset");
  CHECK(timing.timeline.at(0).resources.value().occupancy == 1);
  CHECK(timing.timeline.at(3).resources.value().blocks == 4);
}

TEST_CASE_METHOD(Bench, "work counts the same inside and outside a CUDA graph", "[gpu]") {
  const Stream owned = make_stream();
  auto* stream = static_cast<cudaStream_t>(owned.get());
  for (const std::int64_t bytes : {kBufferBytes, kThreads + 3, std::int64_t{4096}}) {
    CAPTURE(bytes);
    const auto call = [&] {
      launch("fma_float", input, output, stream);
      cudaMemcpyAsync(scratch.get(), input.get(), bytes, cudaMemcpyDeviceToDevice, stream);
      launch("add_float", input, output, stream);
      cudaMemsetAsync(scratch.get(), 0, bytes, stream);
      launch("add_float", input, output, stream);
    };
    const cost::Counters outside = count(call);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    call();
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&instance, graph) == cudaSuccess);
    cudaGraphDestroy(graph);
    const cost::Counters inside = count([&] { cudaGraphLaunch(instance, stream); });
    CHECK(inside.traffic->written == outside.traffic->written);
    CHECK(inside.arithmetic->flops == outside.arithmetic->flops);
    CHECK(inside.kernels == outside.kernels);
  }
}

TEST_CASE_METHOD(Bench, "a graph that calls the host has no counts, and says why", "[gpu]") {
  const Stream owned = make_stream();
  auto* stream = static_cast<cudaStream_t>(owned.get());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch("add_float", input, output, stream);
  cudaLaunchHostFunc(stream, [](void*) {}, nullptr);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&instance, graph) == cudaSuccess);
  const cost::Counters counters = read_counters({[&] { cudaGraphLaunch(instance, stream); }});
  CHECK_FALSE(counters.arithmetic.has_value());
  CHECK(counters.why_no_arithmetic.starts_with("a CUDA graph is counted only if"));
}

TEST_CASE_METHOD(Bench, "each ceiling's loop executes the FLOPs that it is credited with",
                 "[gpu]") {
  const int architecture = current_device().architecture;
  for (const RateProbe& probe : rate_probes(architecture)) {
    CAPTURE(probe.kernel);
    const Kernel loop(ceiling_source(probe.kernel, architecture), probe.kernel);
    const auto executed = count([&] { loop.launch({{1}, {128}}, nullptr, output.get(), 0U, 5); });
    CHECK(executed.arithmetic->flops_by_kind ==
          std::map<cost::ArithmeticKind, std::int64_t>{{probe.kind, 128 * 5 * 256 * probe.flops}});
    CHECK(device_ceilings().rate(probe.kind));
  }
}

TEST_CASE_METHOD(Bench, "the floor moves the bytes that it is asked to", "[gpu]") {
  for (const StreamBytes bytes : {StreamBytes{51'380'224, 12'845'056}, StreamBytes{802'560, 12'544},
                                  StreamBytes{16'777'216, 67'108'864}}) {
    check_bytes(count(streaming_floor(bytes).call), bytes.read, bytes.written);
  }
}

TEST_CASE_METHOD(Bench, "a measurement has every reading, or its reason", "[gpu]") {
  const Work work{[&] { launch("copy_vectors", input, output); }};
  const Measurable subject{[&](int count) { return sample_times(work, count); },
                           [&] { return read_counters(work); }};
  const cost::Expected copying{{0, 2 * kBufferBytes}, kBufferBytes};
  const cost::Cost all = measure(subject, sampler_of(work), copying, cost::Level::all);
  REQUIRE((all.time && all.baseline && all.floor && all.clocks && all.counters.traffic));
  CHECK(all.time->samples >= 21);
  CHECK(all.counters.kernels == std::vector<std::string>{"copy_vectors"});

  const cost::Cost timed = measure(subject, Sampler(), copying, cost::Level::time);
  CHECK((timed.time && !timed.baseline && !timed.counters.traffic));
  CHECK(timed.counters.why_no_traffic == "--measure time");
}

}  // namespace
}  // namespace poolcheck::gpu
