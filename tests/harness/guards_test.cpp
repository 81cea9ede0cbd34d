// Each guard, tripped by a kernel that copies its input and does one thing wrong. The kernels move
// their data with Memory::copy, so the same ones serve on the host and on a GPU.

#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cfenv>
#include <numeric>

#include "base/errors.hpp"
#include "gpu/device.hpp"
#include "harness/free_memory.hpp"
#include "harness/layout.hpp"
#include "harness/trial.hpp"
#include "support/support.hpp"

namespace poolcheck::harness {
namespace {

using Catch::Matchers::StartsWith;

constexpr std::int64_t kCount = 100;

/// A call from int32 [kCount] to the same, as its kernel sees it.
struct Copier {
  Memory& memory;
  const pc_call* call;
  int number;  ///< Of calls before this one.
  std::int32_t* input = static_cast<std::int32_t*>(call->inputs->data);
  std::int32_t* output = static_cast<std::int32_t*>(call->outputs->data);

  void move(std::int32_t* to, const std::int32_t* from, std::int64_t count = 1) const {
    memory.copy(to, from, count * sizeof(std::int32_t));
  }
  void put(std::int32_t* to, std::int32_t value) const { move(to, &value); }
  void copy_all() const {
    const std::int64_t stride = call->inputs->strides[0];
    for (std::int64_t i = 0; i < kCount; ++i) move(output + i, input + i * stride);
  }
  [[nodiscard]] std::int32_t* scratch() const {
    return static_cast<std::int32_t*>(call->scratch(call, sizeof(std::int32_t)));
  }
};

struct Bench {
  Workspace workspace;
  std::vector<std::int32_t> source = std::vector<std::int32_t>(2 * kCount);
  std::vector<std::int32_t> result = std::vector<std::int32_t>(kCount);

  std::vector<std::int32_t> state = std::vector<std::int32_t>(2 * kCount);
  int changes = 0;  ///< How often the results were replaced by those of a later call.

  struct Options {
    std::int64_t stride = 1;
    bool written = false;
    bool in_place = false;
    bool deterministic = true;
    bool derive_decoy = true;
  };

  protocol::Check request(const Options& options) {
    const auto address = [](auto& values) {
      return std::bit_cast<protocol::Address>(values.data());
    };
    protocol::Buffer input{.source = address(source), .written = options.written};
    if (options.written) input.result = address(state);
    return {.call = {"Copy", {{"x", Dtype::int32, {kCount}, {options.stride}}}},
            .outputs = {{"y", Dtype::int32, {kCount}}},
            .buffers = {input, options.in_place ? protocol::Buffer{.alias_of = 0}
                                                : protocol::Buffer{.result = address(result)}},
            .upload = workspace.memory->device().device_type != kDLCPU,
            .derive_decoy = options.derive_decoy,
            .deterministic = options.deterministic};
  }

  /// "pass", or the fault's code and reason, after the checked calls and four measured ones.
  std::string verdict(const std::function<void(const Copier&)>& body, const Options& options) try {
    std::iota(source.begin(), source.end(), 1);
    changes = 0;
    const Kernel kernel{[&, calls = 0](const pc_call* call) mutable {
      body({*workspace.memory, call, calls++});
      return PC_OK;
    }};
    Trial trial(workspace, kernel, request(options));
    trial.check();
    for (protocol::Repeated repeated{.more = true}; repeated.more;) {
      repeated = trial.repeat();
      if (!repeated.difference.empty()) return "differs: " + repeated.difference;
      changes += repeated.changed ? 1 : 0;
    }
    const gpu::Work work = trial.work(/*vary=*/true);
    for (int call = 0; call < 4; ++call) {
      work.prepare();
      work.call();
      changes += trial.end_measuring() ? 1 : 0;
    }
    return "pass";
  } catch (const Fault& fault) {
    return std::string(to_string(fault.code())) + ": " + fault.what();
  }

  std::string verdict(const std::function<void(const Copier&)>& body, std::int64_t stride = 1) {
    return verdict(body, Options{.stride = stride});
  }

  /// The verdict on a kernel that makes a right copy and then does `more`.
  std::string after_copy(const std::function<void(const Copier&)>& more, std::int64_t stride = 1) {
    const auto body = [&](const Copier& k) {
      k.copy_all();
      more(k);
    };
    return verdict(body, stride);
  }
};

void check_right_kernels(Bench& bench) {
  CHECK(bench.verdict(&Copier::copy_all) == "pass");
  CHECK(bench.result.back() == kCount);
  CHECK(bench.verdict(&Copier::copy_all, 2) == "pass");
  CHECK(bench.result.back() == 2 * kCount - 1);
  CHECK(bench.after_copy([](auto& k) { k.put(k.scratch(), k.number); }) == "pass");
  // Each poison is a value like any other when the kernel writes it.
  CHECK(bench.after_copy([](auto& k) { k.put(k.output, -1); }) == "pass");
}

void check_writes(Bench& bench) {
  CHECK(bench.verdict([](auto& k) { k.move(k.output, k.input, kCount - 2); }) ==
        "unwritten-output: the kernel did not write 2 of 100 elements of `y`, the first at [98]");
  CHECK(bench.after_copy([](auto& k) { k.put(k.output + kCount, 0); }) ==
        "out-of-bounds-write: the kernel wrote 1 element outside output `y`, the first just past "
        "its end");
  CHECK(bench.after_copy([](auto& k) { k.put(k.input - 3, 0); }) ==
        "out-of-bounds-write: the kernel wrote 1 element outside input `x`, the first 3 elements "
        "before its start");
  CHECK(bench.after_copy([](auto& k) { k.put(k.input + 5, 0); }, 2) ==
        "out-of-bounds-write: the kernel wrote 1 element outside input `x`, the first at offset 5, "
        "within its strides");
  CHECK_THAT(bench.after_copy([](auto& k) { k.put(k.scratch() + 1, 0); }),
             StartsWith("out-of-bounds-write: the kernel wrote 4 bytes outside a scratch block"));
  CHECK(bench.after_copy([](auto& k) { k.put(k.input + 7, 0); }) ==
        "input-modified: the kernel changed 1 element of input `x`, the first at offset 7");
}

void check_reads(Bench& bench) {
  CHECK_THAT(bench.after_copy([](auto& k) { k.move(k.output, k.input + kCount); }),
             StartsWith("out-of-bounds-read"));
  CHECK_THAT(bench.after_copy([](auto& k) { k.move(k.output, k.input + 1); }, 2),
             StartsWith("out-of-bounds-read"));
  const auto from_scratch = [](const Copier& k) {
    std::int32_t left = 0;
    k.move(&left, k.scratch());
    k.put(k.output, left / 2);
  };
  CHECK_THAT(bench.after_copy(from_scratch), StartsWith("uninitialised-read"));
}

void check_memory_between_calls(Bench& bench) {
  CHECK_THAT(bench.after_copy([](auto& k) { k.put(k.output + 9, k.number); }),
             StartsWith("differs: the same inputs gave other bits on a repeat: 1 of 100"));
  const std::int32_t* first_input = nullptr;
  const auto keeps_pointer = [&](const Copier& k) {
    if (k.number == 0) first_input = k.input;
    k.move(k.output, first_input, kCount);
  };
  CHECK_THAT(bench.verdict(keeps_pointer), StartsWith("stale-address"));
  const auto idles_when_timed = [](const Copier& k) {
    if (k.number < 6) k.copy_all();
  };
  CHECK_THAT(bench.verdict(idles_when_timed), StartsWith("wrong-when-timed"));

  // A kept result is the decoy's, so the values that go to be judged are wrong.
  std::vector<std::int32_t> kept(kCount);
  bench.verdict([&](const Copier& k) {
    if (k.number == 0) k.move(kept.data(), k.input, kCount);
    k.move(k.output, kept.data(), kCount);
  });
  CHECK(bench.result == kept);
  CHECK(bench.result.front() != bench.source.front());
}

void check_written_inputs(Bench& bench) {
  // Each call must start from the same state, or the sum would grow.
  const auto accumulates = [](const Copier& k) {
    k.copy_all();
    std::int32_t first = 0;
    k.move(&first, k.input);
    k.put(k.input, first + 10);
  };
  CHECK(bench.verdict(accumulates, {.stride = 2, .written = true}) == "pass");
  CHECK(bench.state[0] == 11);
  CHECK(bench.state[2] == 3);

  const auto counts_calls = [](const Copier& k) {
    k.copy_all();
    k.put(k.input + 6, k.number);
  };
  CHECK(bench.verdict(counts_calls, {.stride = 2, .written = true}) ==
        "differs: the same inputs gave other bits on a repeat: 1 of 100 elements of `x`, the first "
        "at [3]");

  const auto through_output = [](const Copier& k) {
    k.put(k.output + 1, k.output == k.input ? 7 : 0);
  };
  CHECK(bench.verdict(through_output, {.written = true, .in_place = true}) == "pass");
  CHECK(bench.state[1] == 7);
}

void check_free_repeats(Bench& bench) {
  const auto varies = [](const Copier& k) {
    k.copy_all();
    k.put(k.output, k.number);
  };
  // After the decoy and the judged call come four repeats and four measured calls.
  CHECK(bench.verdict(varies, {.deterministic = false}) == "pass");
  CHECK(bench.changes == 8);
  CHECK(bench.result.front() == 9);
  CHECK_THAT(bench.verdict([](auto& k) { k.move(k.output, k.input, kCount - 1); },
                           {.deterministic = false}),
             StartsWith("unwritten-output"));
}

void check_domains(Bench& bench) {
  const auto needs_order = [](const Copier& k) {
    k.copy_all();
    std::int32_t first = 0;
    k.move(&first, k.input);
    if (first != 1) k.put(k.output + kCount, 0);
  };
  CHECK_THAT(bench.verdict(needs_order), StartsWith("out-of-bounds-write"));
  CHECK(bench.verdict(needs_order, {.derive_decoy = false}) == "pass");
}

void check_guards(std::unique_ptr<Memory> memory) {
  Bench bench{{std::move(memory)}};
  check_right_kernels(bench);
  check_writes(bench);
  check_reads(bench);
  check_memory_between_calls(bench);
  check_written_inputs(bench);
  check_free_repeats(bench);
  check_domains(bench);
}

TEST_CASE("each guard names its fault on the host") { check_guards(cpu_memory()); }

TEST_CASE("each guard names its fault on a GPU", "[gpu]") {
  test::require_gpu();
  gpu::select_device(0);
  check_guards(gpu_memory(0));
}

TEST_CASE("the guards' GPU kernels compile") {
  if (!gpu::built_with_cuda()) SKIP("this build has no CUDA toolkit");
  CHECK(gpu::compile(sweep_source(), 90).find("poolcheck_inspect") != std::string::npos);
}

TEST_CASE("a kernel's exception or rounding mode ends with its call") {
  Bench bench{{cpu_memory()}};
  CHECK(bench.verdict([](auto&) { throw std::runtime_error("no tile fits"); }) ==
        "kernel-error: the kernel threw an exception: no tile fits");
  CHECK(bench.after_copy([](auto&) { std::fesetround(FE_UPWARD); }) == "pass");
  CHECK(std::fegetround() == FE_TONEAREST);
}

TEST_CASE("a view's span takes in its gaps, and not its repeats") {
  const TensorDesc rows{"x", Dtype::float16, {2, 3}, {4, 1}};
  CHECK(span_of(rows) == 7);
  CHECK(used_positions(rows, 1) == std::vector<unsigned char>{1, 1, 1, 0, 1, 1, 1});
  const TensorDesc expanded{"x", Dtype::float16, {5, 3}, {0, 1}};
  CHECK(span_bytes(expanded) == 6);
  CHECK(is_gapless(expanded));
  CHECK(index_at(rows, 6) == Shape{1, 2});
  CHECK(span_of({"x", Dtype::float16, {0, 3}}) == 0);
  CHECK_THROWS_AS(span_of({"x", Dtype::float16, {2}, {-1}}), UsageError);
}

TEST_CASE("free memory is the least that the machine and any control group above allow") {
  const test::TempDir root;
  root.write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 800 kB\n");
  CHECK(available_host_bytes(root.path()) == 800 * 1024);
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "3000\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 2500\ninactive_file 500\n");
  CHECK(available_host_bytes(root.path()) == 2500);
}

}  // namespace
}  // namespace poolcheck::harness
