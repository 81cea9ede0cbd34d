#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "evidence/stamp.hpp"
#include "run/plan.hpp"
#include "run/worker.hpp"

namespace poolcheck::run {

/// How kernels are run: the flags that `run` and `replay` share.
struct KernelOptions {
  static constexpr double kDefaultTimeout = 60;

  std::vector<std::string> kernels;  ///< None means each spec's own.
  std::string reference;
  std::string device = "auto";
  double timeout = kDefaultTimeout;  ///< Seconds.
  std::string precision;             ///< A level's name; empty for the spec's.
  bool backward = false;
  std::uint64_t workers = 0;  ///< 0 starts them as the work calls for them.
};

/// What the job's evidence is about.
evidence::Subject subject_of(const Job& job, const KernelOptions& options);

/// How a worker for these jobs is started, its device aside.
WorkerOptions worker_options(const KernelOptions& options, const Specs& specs,
                             const SpecOptions& spec_options, const std::vector<Job>& jobs,
                             cost::Level level);

/// `--device`: one for each main worker. Throws UsageError.
std::vector<DeviceChoice> parse_devices(const std::string& text, cost::Level level);

}  // namespace poolcheck::run
