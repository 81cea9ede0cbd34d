#include "check/machine.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/errors.hpp"
#include "check/libtorch.hpp"
#include "gpu/device.hpp"
#include "gpu/measure.hpp"
#include "harness/free_memory.hpp"

namespace poolcheck::check {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

void describe_gpu(Machine& machine) {
  const gpu::DeviceInfo& found = gpu::current_device();
  machine.device.kind = "cuda";
  machine.device.name = found.name;
  machine.device.versions["driver"] = found.driver_version;
  machine.device.versions["cuda"] = found.cuda_version;
  machine.why_no_baseline = start_libtorch_on(*machine.target.gpu);

  const cost::Level level = machine.target.level;
  const std::string not_asked =
      fmt::format("not asked for: --measure {}", protocol::to_string(level));
  // Counters first: setting them up passes the time while the probes compile.
  machine.why_no_counters = level == cost::Level::all ? gpu::why_no_counters() : not_asked;
  machine.why_no_times = level == cost::Level::none ? not_asked : gpu::why_no_times();
  if (machine.why_no_times.empty()) machine.device.ceilings = gpu::device_ceilings();
  machine.free_gpu_bytes = static_cast<double>(gpu::free_bytes());
}

}  // namespace

protocol::Open choose_target(DeviceChoice device, cost::Level level) {
  if (device.kind == DeviceChoice::Kind::cpu) return {std::nullopt, level};
  const int count = gpu::device_count();
  if (device.index < count) return {device.index, level};
  if (device.kind == DeviceChoice::Kind::automatic) return {std::nullopt, level};
  throw Unavailable(fmt::format(
      "cannot use {}: {}", to_string(device),
      count == 0 ? gpu::why_no_device() : fmt::format("the last GPU here is cuda:{}", count - 1)));
}

Machine describe_machine(const protocol::Open& target) {
  Machine machine;
  machine.target = target;
  machine.free_host_bytes = harness::available_host_bytes();
  machine.device.versions = {{"libtorch", libtorch_version()}, {"poolcheck", POOLCHECK_VERSION}};
  if (target.gpu) {
    describe_gpu(machine);
    return machine;
  }
  machine.device.kind = "cpu";
  machine.device.name = cpu_name();
  machine.why_no_gpu = gpu::device_count() == 0 ? gpu::why_no_device() : "";
  machine.why_no_times = machine.why_no_counters = machine.why_no_baseline =
      "the run is on the CPU, and only a GPU is measured";
  return machine;
}

}  // namespace poolcheck::check
