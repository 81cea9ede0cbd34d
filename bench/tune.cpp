// Times variants of the tuned kernels beside the streaming floor, and checks each against the
// general path. See docs/built-in-kernels.md.

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>
#include <utility>

#include "base/files.hpp"
#include "cost/statistics.hpp"
#include "gpu/device.hpp"
#include "gpu/measure.hpp"
#include "sample.hpp"
#include "values.hpp"

namespace poolcheck::kernels {
namespace {

constexpr int samples = 7;

struct Variant {
  std::string call;
  std::string knobs;
  Launch launch;
};

/// "a=1,2 b=3" is the choices " @a=1 @b=3" and " @a=2 @b=3".
std::vector<std::string> choices_of(const std::string& group) {
  std::vector<std::string> choices{""};
  for (const std::string& word : split(group, ' ')) {
    const std::vector<std::string> sides = split(word, '=');
    for (const std::string& before : std::exchange(choices, {})) {
      for (const std::string& value : split(sides.at(1), ',')) {
        choices.push_back(fmt::format("{} @{}={}", before, sides[0], value));
      }
    }
  }
  return choices;
}

/// A line is a Sample, then any groups of knobs, each after a `|`. The planner's own choice comes
/// first, and a choice that changes nothing is left out.
std::vector<Variant> read_variants(const std::string& text) {
  std::vector<Variant> variants;
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    std::vector<std::string> groups = split(line, '|');
    const std::string call = std::exchange(groups[0], "");
    std::set<std::string> seen;
    for (const std::string& group : groups) {
      for (const std::string& knobs : choices_of(group)) {
        const Sample sample(call + knobs);
        const Launch launch = sample.tuned().value_or(sample.problem().general());
        if (seen.insert(source_of(launch).text).second) variants.push_back({call, knobs, launch});
      }
    }
  }
  return variants;
}

gpu::Source helper_source(const DLTensor& tensor) {
  return {
      fmt::format("#include \"kernels/common/portable.hpp\"\nusing namespace poolcheck::kernels;\n"
                  "using Item = {};\n#include \"bench/tune.cuh\"\n",
                  element_of(tensor).name),
      {
#include "tune_sources.inc"
      }};
}

u64 element_span(const DLTensor& tensor) { return span_bytes(tensor) / element_of(tensor).bytes; }

/// One call's tensors on the GPU, with the general path's answer.
class Bench {
 public:
  explicit Bench(const std::string& call) : sample_(call) {
    gpu::StreamBytes bytes;
    for (int i = 0; i < sample_.call().input_count; ++i) {
      const DLTensor& input = sample_.call().inputs[i];
      void* data = allocate(span_bytes(input));
      gpu::Kernel(helper_source(input), "fill")
          .launch(grid, nullptr, data, element_span(input), Values::ordinary, u64(i));
      tensors_.in[i] = expected_.in[i] = data;
      bytes.read += static_cast<i64>(span_bytes(input));
    }
    for (int i = 0; i < sample_.call().output_count; ++i) {
      const std::size_t size = span_bytes(sample_.call().outputs[i]);
      tensors_.out[i] = allocate(size);
      expected_.out[i] = allocate(size);
      bytes.written += static_cast<i64>(size);
    }
    work(sample_.problem().general(), expected_).call();
    floor_us_ = median_us(gpu::streaming_floor(bytes));
  }

  [[nodiscard]] const std::string& call() const { return sample_.text(); }

  /// The columns from `us` to `result`.
  std::string measure(const Variant& variant) {
    const Launch& launch = variant.launch;
    const std::span outputs(sample_.call().outputs, sample_.call().output_count);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      gpu::fill(tensors_.out[i], 0x7b, span_bytes(outputs[i]));
    const double us = median_us(work(launch, tensors_));
    gpu::fill(differences_, 0, sizeof(u64));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      gpu::Kernel(helper_source(outputs[i]), "compare")
          .launch(grid, nullptr, tensors_.out[i], expected_.out[i], element_span(outputs[i]),
                  sample_.exact(), differences_);
    }
    u64 differences = 0;
    gpu::copy(&differences, differences_, sizeof(u64));
    return fmt::format("{:.2f}\t{:.2f}\t{:.0f}\t{}", us, floor_us_, 100 * floor_us_ / us,
                       differences == 0 ? "right" : fmt::format("{} wrong", differences));
  }

 private:
  static constexpr gpu::LaunchShape grid{{2048}, {256}};

  void* allocate(std::size_t bytes) { return buffers_.emplace_back(gpu::allocate(bytes)).get(); }

  static gpu::Work work(const Launch& launch, const Tensors& tensors) {
    const gpu::Kernel kernel(source_of(launch), kernel_name(launch).c_str());
    return {[=] { start(kernel, launch, tensors, nullptr); }};
  }

  static double median_us(const gpu::Work& work) {
    return cost::summarise(gpu::sample_times(work, samples)).median_us;
  }

  Sample sample_;
  std::vector<gpu::Buffer> buffers_;
  void* differences_ = allocate(sizeof(u64));
  Tensors tensors_{};
  Tensors expected_{};
  double floor_us_ = 0;
};

/// Counters that survive the processes which set them.
struct Progress {
  std::atomic<std::size_t> next_to_compile;
  std::atomic<std::size_t> next_to_time;
  std::atomic<int> architecture;
  std::array<std::atomic<int>, 1 << 16> compile_ms;  ///< 0 until that variant has been tried.
};

/// Runs `job` in a process of its own, which a crash or a CUDA fault may take with it.
pid_t spawn(const std::function<void()>& job) {
  if (const pid_t child = fork(); child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    job();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    _exit(1);
  }
  _exit(0);
}

bool succeeds(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

void compile_all(const std::vector<Variant>& variants, Progress& progress) {
  for (std::size_t i = progress.next_to_compile++; i < variants.size();
       i = progress.next_to_compile++) {
    const auto begin = std::chrono::steady_clock::now();
    try {
      gpu::compile(source_of(variants[i].launch), progress.architecture);
      if (variants[i].knobs.empty()) {
        gpu::compile(source_of(Sample(variants[i].call).problem().general()),
                     progress.architecture);
      }
    } catch (const gpu::Error& error) {
      fmt::print(stderr, "{}{}: {}\n", variants[i].call, variants[i].knobs, error.what());
    }
    progress.compile_ms[i] = 1 + static_cast<int>((std::chrono::steady_clock::now() - begin) /
                                                  std::chrono::milliseconds(1));
  }
}

void print_row(const Variant& variant, const std::string& figures, int compile_ms) {
  const Launch& launch = variant.launch;
  fmt::print("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n", variant.call, variant.knobs, figures, launch.path,
             launch.blocks, launch.threads, launch.shared_bytes, compile_ms);
  std::fflush(stdout);
}

void time_all(const std::vector<Variant>& variants, Progress& progress) {
  gpu::select_device(0);
  gpu::start_measuring(cost::Level::time);
  std::optional<Bench> bench;
  for (auto& next = progress.next_to_time; next < variants.size(); ++next) {
    const Variant& variant = variants[next];
    while (progress.compile_ms[next] == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (!bench || bench->call() != variant.call) bench.emplace(variant.call);
    print_row(variant, bench->measure(variant), progress.compile_ms[next]);
  }
}

int tune(const char* file) {
  const std::vector<Variant> variants = read_variants(read_file(file));
  void* shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  Progress& progress = *new (shared) Progress{};
  if (variants.size() > progress.compile_ms.size()) throw std::length_error("too many variants");
  fmt::print(stderr, "{} variants\n", variants.size());
  // A process that has used CUDA cannot fork, so this one never does.
  const auto find_gpu = [&] {
    gpu::select_device(0);
    progress.architecture = gpu::current_device().architecture;
  };
  if (!succeeds(spawn(find_gpu))) return 3;

  fmt::print(
      "call\tknobs\tus\tfloor_us\tpercent\tresult\tpath\tblocks\tthreads\tshared\tcompile_"
      "ms\n");
  std::fflush(stdout);
  for (unsigned core = 1; core < std::max(std::thread::hardware_concurrency(), 2U); ++core) {
    spawn([&] { compile_all(variants, progress); });
  }
  while (!succeeds(spawn([&] { time_all(variants, progress); }))) {
    print_row(variants.at(progress.next_to_time++), "\t\t\tfailed", 0);
  }
  return 0;
}

}  // namespace
}  // namespace poolcheck::kernels

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: tune FILE");
  return poolcheck::kernels::tune(arguments[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
