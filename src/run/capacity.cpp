#include "run/capacity.hpp"

#include <algorithm>

namespace poolcheck::run {
namespace {

constexpr double kGiB = 1 << 30;
constexpr double kHostBytesOfCpuWorker = 2 * kGiB;
// CUDA's libraries, and perhaps Python's copy of them, come on top.
constexpr double kHostBytesOfGpuWorker = 4 * kGiB;
constexpr double kGpuBytesOfWorker = 4 * kGiB;
// Processes take turns on a GPU, so more of them help only to compile.
constexpr std::size_t kMostWorkersOfGpu = 8;
// The tensors, their guarded copies, and the reference's float64 answers and bounds.
constexpr double kBytesOfElement = 64;
// The first cases of a run are its slowest, and say little of the rest.
constexpr Seconds kLongestTrial{2};

bool on_gpu(const Machine& machine) { return machine.device.kind != "cpu"; }

}  // namespace

std::size_t room_for_workers(const Machine& machine, std::size_t devices, std::size_t cores) {
  const auto fit = [](double free, double each) { return static_cast<std::size_t>(free / each); };
  const std::size_t most =
      on_gpu(machine) ? std::min({cores / 2, devices * kMostWorkersOfGpu,
                                  devices * fit(machine.free_gpu_bytes, kGpuBytesOfWorker),
                                  fit(machine.free_host_bytes, kHostBytesOfGpuWorker)})
                      : std::min(cores, fit(machine.free_host_bytes, kHostBytesOfCpuWorker));
  return std::max(most, devices);
}

bool needs_the_machine(double elements, const Machine& machine, std::size_t workers) {
  const double free = on_gpu(machine) ? machine.free_gpu_bytes : machine.free_host_bytes;
  // A worker keeps some of what its earlier cases took, so each counts on half of its share.
  return free > 0 && elements * kBytesOfElement > free / static_cast<double>(2 * workers);
}

bool worth_another_worker(const Pace& pace, std::size_t workers, Seconds time_to_start) {
  if (pace.begun == 0 || pace.elapsed < std::min(time_to_start, kLongestTrial)) return false;
  const Seconds left = pace.worked / pace.begun * pace.waiting;
  return pace.waiting >= workers && left / (workers + 1) > time_to_start;
}

}  // namespace poolcheck::run
