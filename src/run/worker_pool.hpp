#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/cores.hpp"
#include "run/kernel_options.hpp"
#include "run/observer.hpp"
#include "run/schedule.hpp"
#include "run/supervisor.hpp"

namespace poolcheck::run {

/// The workers that run one list of jobs. Each device has a main worker, which measures. Helpers
/// check values beside the main workers and end before anything is measured.
class WorkerPool {
 public:
  struct Steps {
    std::function<report::CaseResult(Supervisor&, const Task&)> run_case;
    /// If set, called once for each job that has results, by any thread: when it is complete, or
    /// after an interruption. The supervisor is null if no worker was needed.
    std::function<void(const Job&, std::vector<Finished>&, Supervisor*)> finish_job;
  };

  /// Starts the main workers, unless no job is runnable. Throws as Worker does.
  WorkerPool(const KernelOptions& options, WorkerOptions worker, const std::vector<Job>& jobs,
             Observer& observer);

  /// Null if no worker was needed.
  [[nodiscard]] const Machine* machine() const;
  [[nodiscard]] std::size_t devices() const { return main_workers_.size(); }

  /// Gives the results in the jobs' order: all, or after an interruption those that were finished.
  /// Call it once.
  std::vector<Finished> run(Steps steps);

  /// The lowest status that a failure to load a kernel asked for.
  [[nodiscard]] std::optional<ExitStatus> load_status() const { return load_status_; }

 private:
  enum class Role : std::uint8_t { alone, beside_others, helper };

  [[nodiscard]] bool measures(const Task& task) const;
  [[nodiscard]] bool runs_alone(const Job& job, const Task& task) const;
  [[nodiscard]] std::vector<cases::Case> cases_ahead(const Schedule::Turn& turn, Role role) const;

  /// Null if it cannot start.
  [[nodiscard]] std::unique_ptr<Supervisor> new_helper(std::size_t number) const;

  void run_shared_cases();
  void run_cases_alone();
  void take_shared_turns(Supervisor& supervisor, Role role);
  /// False after an interruption.
  bool take_turn(const Schedule::Turn& turn, Supervisor& supervisor, Role role);
  void run_turn(const Schedule::Turn& turn, Supervisor& supervisor, Role role);
  void finish_job(std::size_t job, Supervisor* supervisor, bool even_partial);

  const std::vector<Job>& jobs_;
  Observer& observer_;
  WorkerOptions worker_;
  std::vector<DeviceChoice> devices_;
  std::vector<std::unique_ptr<Supervisor>> main_workers_;
  std::size_t cores_ = usable_cores();
  std::size_t most_workers_;
  bool starts_all_at_once_;
  bool measures_first_ = false;

  Steps steps_;
  std::optional<Schedule> schedule_;
  std::vector<std::vector<Finished>> finished_;  ///< For each job.
  std::atomic<std::size_t> active_workers_ = 0;
  std::atomic<bool> helpers_started_ = false;
  std::atomic<double> first_load_seconds_ = -1;  ///< Negative until a kernel has loaded.
  std::mutex mutex_;
  std::optional<ExitStatus> load_status_;
};

/// The report's status, or `load_status` where all that went wrong is that kernels did not load.
ExitStatus exit_status(const report::Report& report, std::optional<ExitStatus> load_status);

}  // namespace poolcheck::run
