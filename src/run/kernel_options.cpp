#include "run/kernel_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "base/kernel_name.hpp"
#include "run/arguments.hpp"

namespace poolcheck::run {
namespace {

bool needs_python(const Job& job) {
  const KernelKind kind = parse_kernel(job.subject.kernel).kind;
  return job.runnable() && (kind == KernelKind::python || kind == KernelKind::torch_compile ||
                            !job.subject.reference.empty() || !job.op->check.inputs.empty());
}

}  // namespace

evidence::Subject subject_of(const Job& job, const KernelOptions& options) {
  return {job.subject.kernel, job.subject.reference, parse_precision(options.precision)};
}

WorkerOptions worker_options(const KernelOptions& options, const Specs& specs,
                             const SpecOptions& spec_options, const std::vector<Job>& jobs,
                             cost::Level level) {
  return {.level = level,
          .specs = specs.paths,
          .bind_shape_symbols = spec_options.bind_shape_symbols,
          .precision = parse_precision(options.precision),
          .backward = options.backward,
          .python = std::ranges::any_of(jobs, needs_python)};
}

std::vector<DeviceChoice> parse_devices(const std::string& text, cost::Level level) {
  if (text == "auto" || text == "cpu" || text == "cuda") return {parse_device(text)};
  const auto refusal = [&](std::string_view cause) {
    return UsageError(fmt::format("--device {}: {}", text, cause));
  };
  constexpr std::string_view kForms = "use auto, cpu, cuda, cuda:N or cuda:N,M";
  constexpr std::string_view kPrefix = "cuda:";
  if (!text.starts_with(kPrefix)) throw refusal(kForms);
  std::vector<DeviceChoice> devices;
  for (const std::string& piece : split(text.substr(kPrefix.size()), ",")) {
    const auto index = parse_count(piece);
    if (!index || *index > std::numeric_limits<int>::max()) throw refusal(kForms);
    const DeviceChoice device(DeviceChoice::Kind::cuda, static_cast<int>(*index));
    if (level != cost::Level::none && std::ranges::count(devices, device) > 0) {
      throw refusal("two workers on one GPU spoil its readings; add --measure none");
    }
    devices.push_back(device);
  }
  return devices;
}

}  // namespace poolcheck::run
