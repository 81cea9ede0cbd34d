#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "run/plan.hpp"
#include "run/worker.hpp"

namespace poolcheck::run {

/// No case of the op can run: its kernel does not load, or no worker starts.
class LoadFailed : public std::runtime_error {
 public:
  LoadFailed(const std::string& message, ExitStatus status)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Keeps a worker going on one device, so that a crash or a hang costs one case alone, and memory
/// does not pile up from op to op.
class Supervisor {
 public:
  /// Starts the first worker. Throws as Worker does.
  Supervisor(WorkerOptions options, Seconds timeout);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] Seconds timeout() const { return timeout_; }
  /// What the first worker took to start.
  [[nodiscard]] Seconds time_to_start() const { return time_to_start_; }
  /// Whether the latest request cost the worker. The next one starts another.
  [[nodiscard]] bool lost_worker() const { return !worker_ || !worker_->usable(); }

  [[nodiscard]] bool is_on(const Job& job) const { return job_ == &job; }
  /// Turns to an op. `ahead` are the cases to come, for the kernel to prepare.
  void begin(const Job& job, std::vector<cases::Case> ahead);
  /// The most threads that LibTorch may use from now on. 0 is its default.
  void limit_threads(int threads) { threads_ = threads; }

  /// Loads the op's kernel, as each request below does if need be. All throw LoadFailed or
  /// Interrupted.
  void load();

  /// Whatever the kernel does, this gives a result.
  report::CaseResult run(const cases::Case& item, Worker::RunFlags flags = {});

  /// Lets the kernel compile what the case needs. A fault is left for `run` to find.
  void warm_up(const cases::Case& item);

  /// Times so many calls of a case. Whatever goes wrong with them is a SampleFailed.
  std::vector<cost::TimeSample> sample(const cases::Case& item, int count);

  /// The case with values and the right answer, if the worker can give them.
  std::optional<cases::Case> literal(const cases::Case& item);

 private:
  Worker& loaded_worker();
  void start_worker();
  [[nodiscard]] Seconds limit_for(const spec::Binding& binding) const;

  WorkerOptions options_;
  Seconds timeout_;
  std::optional<Worker> worker_;
  Machine machine_;
  Seconds time_to_start_{0};
  const Job* job_ = nullptr;
  std::vector<cases::Case> ahead_;
  bool loaded_ = false;
  int threads_ = 0;
  std::map<std::string, double> phase_seconds_;  ///< Its own, to add to the next result's.
};

}  // namespace poolcheck::run
