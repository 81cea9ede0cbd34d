#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "run/observer.hpp"
#include "run/plan.hpp"
#include "run/supervisor.hpp"

namespace poolcheck::run {

/// The flags that `run` and `replay` share.
struct KernelOptions {
  static constexpr double kDefaultTimeout = 60;

  std::string kernel;
  std::string reference;
  std::string device = "auto";
  double timeout = kDefaultTimeout;  ///< Seconds.
  std::string precision;             ///< A level's name; empty for the spec's.
  bool backward = false;
};

/// A task and how it ended.
struct Finished {
  const Task* task;
  report::CaseResult result;
};

/// The workers of one command, one for each device.
class WorkerPool {
 public:
  using RunCase = std::function<report::CaseResult(Supervisor&, const cases::Case&)>;

  /// Starts workers unless no job is runnable, and says on stderr which device they use.
  WorkerPool(const KernelOptions& options, WorkerOptions worker, const std::vector<Job>& jobs);

  /// Null if no worker was needed.
  [[nodiscard]] const Machine* machine() const;

  /// Shares the tasks among the workers. Gives the results in the job's order: all, or after an
  /// interruption those that were finished.
  std::vector<Finished> run(const Job& job, const RunCase& run_case, Observer& progress);

  /// A supervisor that has begun the latest job.
  Supervisor& first() { return *supervisors_.front(); }

  /// The report's status, or 2 or 3 where all that went wrong is that kernels could not be loaded
  /// for such a cause.
  [[nodiscard]] ExitStatus exit_status(const report::Report& report) const;

 private:
  std::vector<Finished> run_share(std::size_t index, const Job& job, const RunCase& run_case,
                                  Observer& progress);

  std::vector<std::unique_ptr<Supervisor>> supervisors_;
  std::mutex mutex_;
  std::optional<ExitStatus> load_status_;  ///< The lowest of any LoadFailed.
};

}  // namespace poolcheck::run
