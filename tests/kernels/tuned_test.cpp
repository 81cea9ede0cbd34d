#include <fmt/format.h>
#include <sys/mman.h>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>

#include "emulator.hpp"
#include "gpu/device.hpp"
#include "random_calls.hpp"
#include "sample.hpp"
#include "support/support.hpp"
#include "values.hpp"

namespace poolcheck::kernels {
namespace {

/// A sample's tensors on the host, with the general path's answer.
class PathCheck {
 public:
  PathCheck(const Sample& sample, Values values) : sample_(sample) {
    const pc_call& call = sample.call();
    for (int i = 0; i < call.input_count; ++i) {
      memory.in[i] = allocate(call.inputs[i]);
      visit(element_of(call.inputs[i]), [&]<class T>(T) {
        auto* data = reinterpret_cast<T*>(memory.in[i].data());
        for (u64 at = 0, count = memory.in[i].size() / sizeof(T); at < count; ++at) {
          data[at] = value_at<T>(values, sample.text().size() + u64{1000} * i, at);
        }
      });
    }
    expected_ = memory;
    for (int i = 0; i < call.output_count; ++i) {
      memory.out[i] = allocate(call.outputs[i]);
      expected_.out[i] = allocate(call.outputs[i]);
    }
    sample.problem().run_on_host(expected_.tensors());
  }

  /// The first output that is not the general path's, or nothing.
  [[nodiscard]] std::string difference() const {
    std::string found;
    for (int i = 0; i < sample_.call().output_count; ++i) {
      visit(element_of(sample_.call().outputs[i]), [&]<class T>(T) {
        const auto* actual = reinterpret_cast<const T*>(memory.out[i].data());
        const auto* wanted = reinterpret_cast<const T*>(expected_.out[i].data());
        for (u64 at = 0, count = memory.out[i].size() / sizeof(T); at < count && found.empty();
             ++at) {
          if (agree(actual[at], wanted[at], sample_.exact())) continue;
          found = fmt::format("output {}[{}] is {}, not {}", i, at, widen(actual[at]),
                              widen(wanted[at]));
        }
      });
    }
    return found;
  }

  Memory memory;

 private:
  std::span<u8> allocate(const DLTensor& tensor) {
    return buffers_.emplace_back(span_bytes(tensor), 0x7b);
  }

  const Sample& sample_;
  std::deque<std::vector<u8>> buffers_;
  Memory expected_;
};

void check_emulated(const std::vector<std::string>& calls,
                    std::initializer_list<Values> fills = {Values::ordinary, Values::hostile}) {
  std::vector<Launch> launches;
  launches.reserve(calls.size());
  for (const std::string& call : calls) launches.push_back(Sample(call).tuned().value());
  const std::vector<HostKernel> kernels = compile_for_host(launches);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Sample sample(calls[i]);
    INFO(calls[i] << "\n" << launches[i].path);
    for (const Values values : fills) {
      const PathCheck trial(sample, values);
      const Emulation emulation = emulate(kernels[i], launches[i], trial.memory);
      CHECKED_IF(emulation.fault.empty()) {
        CHECK(trial.difference() == "");
        CHECK(emulation.stored_bytes == trial.memory.out[0].size() + trial.memory.out[1].size());
      }
      else {
        FAIL_CHECK(emulation.fault);
      }
    }
  }
}

TEST_CASE("tuned windows agree with the general path") {
  check_emulated(random_calls(Family::window, 1, 70));
}
TEST_CASE("separable windows agree with the general path") {
  check_emulated(random_calls(Family::separable, 1, 60));
}
TEST_CASE("tuned adaptive bins agree with the general path") {
  check_emulated(random_calls(Family::adaptive, 1, 25));
}
TEST_CASE("a cluster that shares an output agrees with the general path") {
  const std::vector<std::string> calls = random_calls(Family::cluster, 1, 12);
  CHECK(std::ranges::count_if(calls, [](const std::string& call) {
          return Sample(call).tuned().value().cluster > 1;
        }) > 6);
  check_emulated(calls);
}
TEST_CASE("a few outputs of large channels-last images are spread over the GPU") {
  const int multiprocessors = Target{}.multiprocessors;
  for (const char* shape : {"26x21x128x128", "9x256x224x224", "2x128x128x128", "12x3x512x512"}) {
    const std::string call =
        fmt::format("AdaptiveAvgPool2dFwdOp float16 {} nhwc output_size=1", shape);
    const Launch launch = Sample(call).tuned().value();
    INFO(call);
    CHECK(3 * launch.blocks > multiprocessors);
    CHECK(launch.blocks * launch.threads <= i64{multiprocessors} * 1024);
  }
  check_emulated({"AdaptiveAvgPool2dFwdOp bfloat16 2x21x45x47 nhwc output_size=1",
                  "AdaptiveMaxPool2dIndicesFwdOp float16 1x32x90x91 nhwc output_size=1",
                  "AdaptiveMaxPool2dFwdOp float32 1x3x101x127 nhwc output_size=2,3"});
}
TEST_CASE("tuned resizing agrees with the general path") {
  check_emulated(random_calls(Family::bilinear, 1, 30));
}
TEST_CASE("tuned binary ops agree with the general path") {
  check_emulated(random_calls(Family::binary, 1, 70));
}
TEST_CASE("a row that a thread's vectors share agrees with the general path") {
  check_emulated(random_calls(Family::rows, 1, 40));
}

/// Zeros that take memory only where they are written, and end in a copy of `tail`.
class Sparse {
 public:
  Sparse(std::size_t bytes, std::span<const u8> tail)
      : all(static_cast<u8*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
            bytes) {
    REQUIRE(static_cast<void*>(all.data()) != MAP_FAILED);
    std::ranges::copy(tail, all.last(tail.size()).begin());
  }
  Sparse(const Sparse&) = delete;
  Sparse& operator=(const Sparse&) = delete;
  ~Sparse() { munmap(all.data(), all.size()); }

  std::span<u8> all;
};

/// Runs only the first and last blocks of `huge`, whose last batch item must come out as `single`
/// does.
void check_last_item(const Sample& huge, const Sample& single, HostKernel kernel) {
  const PathCheck trial(single, Values::ordinary);
  std::deque<Sparse> tensors;
  Memory memory;
  for (int i = 0; i < huge.call().input_count; ++i) {
    memory.in[i] = tensors.emplace_back(span_bytes(huge.call().inputs[i]), trial.memory.in[i]).all;
  }
  for (int i = 0; i < huge.call().output_count; ++i) {
    memory.out[i] =
        tensors.emplace_back(span_bytes(huge.call().outputs[i]), trial.memory.out[i]).all;
  }
  const Launch launch = huge.tuned().value();
  const i64 last_blocks = 2 * launch.blocks / huge.call().outputs->shape[0] + 16;
  REQUIRE(emulate(kernel, launch, memory, launch.blocks - last_blocks).fault == "");
  for (const int i : {0, 1}) {
    std::ranges::copy(memory.out[i].last(trial.memory.out[i].size()), trial.memory.out[i].begin());
  }
  CHECK(trial.difference() == "");
}

/// On all cores, into the disk cache.
void compile_ahead(const std::vector<std::string>& calls, int architecture) {
  std::vector<std::string> errors(calls.size());
  in_parallel(std::ssize(calls), 1 << 30, [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) {
      try {
        gpu::compile(source_of(Sample(calls[i]).tuned(architecture).value()), architecture);
      } catch (const gpu::Error& error) {
        errors[i] = calls[i] + "\n" + error.what();
      }
    }
  });
  for (const std::string& error : errors) REQUIRE(error == "");
}

void run_on_gpu(const Launch& launch, const Memory& memory) {
  std::vector<gpu::Buffer> buffers;
  const auto uploaded = [&](std::span<u8> bytes) -> void* {
    if (bytes.empty()) return nullptr;
    void* data = buffers.emplace_back(gpu::allocate(bytes.size())).get();
    gpu::copy(data, bytes.data(), bytes.size());
    return data;
  };
  const Tensors tensors{{uploaded(memory.in[0]), uploaded(memory.in[1])},
                        {uploaded(memory.out[0]), uploaded(memory.out[1])}};
  start(gpu::Kernel(source_of(launch), kernel_name(launch).c_str()), launch, tensors, nullptr);
  gpu::synchronize();
  for (const int i : {0, 1}) {
    if (!memory.out[i].empty())
      gpu::copy(memory.out[i].data(), tensors.out[i], memory.out[i].size());
  }
}

void check_on_gpu(const std::vector<std::string>& calls,
                  std::initializer_list<Values> fills = {Values::ordinary, Values::hostile}) {
  test::require_gpu();
  gpu::select_device(0);
  if (gpu::current_device().architecture < oldest_tuned_architecture)
    SKIP("this GPU is too old for the tuned paths");
  compile_ahead(calls, gpu::current_device().architecture);
  for (const std::string& call : calls) {
    const Sample sample(call);
    INFO(call);
    for (const Values values : fills) {
      const PathCheck trial(sample, values);
      run_on_gpu(sample.tuned(gpu::current_device().architecture).value(), trial.memory);
      CHECK(trial.difference() == "");
    }
  }
}

/// The ops whose tuned paths have arithmetic of their own.
std::vector<std::string> shortcut_calls(int elements) {
  std::vector<std::string> calls;
  for (const char* dtype : {"float16", "bfloat16", "float32"}) {
    for (const char* op : {"Div", "Div rounding_mode=trunc", "FloorDivide", "Remainder", "Pow",
                           "Lerp weight=0.0", "Lerp weight=1.0"}) {
      const std::vector<std::string> words = split(op, ' ');
      calls.push_back(fmt::format("{0}FwdOp {1} {2} {2} {3}", words[0], dtype, elements,
                                  words.size() > 1 ? words[1] : ""));
    }
  }
  for (const char* dtype : {"uint8", "int8"}) {
    for (const char* op :
         {"Maximum", "Minimum", "Eq", "Ne", "Gt", "Lt", "Ge", "Le", "LogicalAnd", "LogicalOr"}) {
      calls.push_back(fmt::format("{0}FwdOp {1} {2} {2}", op, dtype, elements));
    }
  }
  for (const char* dtype : {"uint8", "int8", "int16"}) {
    for (const char* op : {"FloorDivide", "Remainder"}) {
      calls.push_back(fmt::format("{0}FwdOp {1} {2} {2}", op, dtype, elements));
    }
  }
  return calls;
}

constexpr std::pair<Family, const char*> families[] = {
    {Family::window, "window"},   {Family::separable, "separable"}, {Family::adaptive, "adaptive"},
    {Family::cluster, "cluster"}, {Family::bilinear, "bilinear"},   {Family::binary, "binary"},
    {Family::rows, "rows"}};

TEST_CASE("arithmetic shortcuts hold for any operands") {
  check_emulated(shortcut_calls(1 << 16), {Values::ordinary, Values::hostile, Values::any_bits});
}

TEST_CASE("a window of one cell joins its axes") {
  check_emulated({"AdaptiveMaxPool2dIndicesFwdOp float16 3x5x7x7 output_size=7",
                  "AdaptiveAvgPool2dFwdOp float32 2x8x5x3 nhwc output_size=5,3",
                  "MaxPool3dIndicesFwdOp bfloat16 2x3x6x5x7 kernel_size=3,1,1 stride=2,1,1",
                  "AvgPool3dFwdOp float16 2x3x9x5x7 kernel_size=5,1,1 stride=1 padding=2,0,0"});
}

TEST_CASE("a window's cost does not grow with its area") {
  for (const char* call : {"AvgPool2dFwdOp float32 16x1x512x512 kernel_size=31 stride=1 padding=15",
                           "AvgPool2dFwdOp float32 4x1x512x512 kernel_size=101 stride=1",
                           "MaxPool2dFwdOp float16 8x64x20x20 nhwc kernel_size=9 stride=1",
                           "MaxPool1dIndicesFwdOp float16 8x8x16000 kernel_size=1001 stride=1",
                           "AvgPool3dFwdOp float16 1x64x32x40x40 nhwc kernel_size=9 stride=1"}) {
    INFO(call);
    CHECK(Sample(call).tuned().value().path.starts_with("tuned:separable"));
  }
}

TEST_CASE("tuned paths reach past 2^32 elements") {
  constexpr const char* calls[] = {
      "MaxPool2dIndicesFwdOp float16 {}x2x32x32 kernel_size=3 stride=2 padding=1",
      "MaxPool2dFwdOp bfloat16 {}x8x16x16 nhwc kernel_size=3 stride=1 padding=1",
      "AvgPool2dFwdOp float16 {}x3x27x27 kernel_size=2 stride=1 padding=1",
      "MaxPool2dIndicesFwdOp float16 {}x3x27x27 kernel_size=9 stride=1 padding=4",
      "AvgPool2dFwdOp float32 {}x8x16x16 nhwc kernel_size=7 stride=1 padding=3",
      "AdaptiveMaxPool2dIndicesFwdOp float16 {}x3x27x27 output_size=4",
      "AdaptiveAvgPool2dFwdOp float16 {}x1x33x65 output_size=1",
      "UpsampleBilinear2dFwdOp float16 {}x3x27x27 size=35,41",
      "UpsampleBilinear2dFwdOp float16 {}x8x16x16 nhwc scale_factor=2.0",
      "AddFwdOp int8 {0}x2049 {0}x2049",
      "MulFwdOp float16 {}x1 2051",
      "EqFwdOp int16 {}x33x64 33x1",
  };
  const auto with_batch = [](const char* call, int items) {
    return fmt::format(fmt::runtime(call), items);
  };
  constexpr int items = (1 << 21) + 3;
  std::vector<Launch> launches;
  for (const char* call : calls)
    launches.push_back(Sample(with_batch(call, items)).tuned().value());
  const std::vector<HostKernel> kernels = compile_for_host(launches);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    INFO(calls[i]);
    check_last_item(Sample(with_batch(calls[i], items)), Sample(with_batch(calls[i], 1)),
                    kernels[i]);
  }
}

TEST_CASE("NVRTC compiles every family's paths") {
  if (!gpu::built_with_cuda()) SKIP("this build has no CUDA toolkit");
  for (const auto& [family, name] : families) {
    compile_ahead(random_calls(family, 2, 3), oldest_tuned_architecture);
    compile_ahead(random_calls(family, 3, 3), 90);
    const Sample sample(random_calls(family, 2, 1).front());
    CHECK_FALSE(gpu::compile(source_of(sample.problem().general()), 75).empty());
  }
}

TEST_CASE("tuned paths agree with the general path on the GPU", "[gpu]") {
  for (const auto& [family, name] : families) {
    SECTION(name) { check_on_gpu(random_calls(family, 1, family == Family::window ? 100 : 40)); }
  }
}

TEST_CASE("arithmetic shortcuts hold on the GPU", "[gpu]") {
  check_on_gpu(shortcut_calls(1 << 18), {Values::ordinary, Values::hostile, Values::any_bits});
}

TEST_CASE("more random calls, drawn by --rng-seed", "[.more]") {
  for (const auto& [family, name] : families) {
    const bool windows = family == Family::window || family == Family::separable;
    SECTION(name) { check_emulated(random_calls(family, Catch::getSeed(), windows ? 150 : 50)); }
  }
}

}  // namespace
}  // namespace poolcheck::kernels
