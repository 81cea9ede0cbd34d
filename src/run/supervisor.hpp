#pragma once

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

  /// Turns to an op. `ahead` are the cases to come, for the kernel to prepare.
  void begin(const Job& job, std::vector<cases::Case> ahead);

  /// Whatever the kernel does, this gives a result. Throws LoadFailed or Interrupted.
  report::CaseResult run(const cases::Case& item, Worker::RunFlags flags = {});

  /// The case with values and the right answer, if the worker can give them. Throws as `run` does.
  std::optional<cases::Case> literal(const cases::Case& item);

  /// Why it is not worth the wait to run more cases of this op; empty while it is.
  [[nodiscard]] std::string why_give_up() const;

 private:
  struct Losses {
    int tried = 0;
    int count = 0;
    Seconds time{0};
  };

  Worker& loaded_worker();

  WorkerOptions options_;
  Seconds timeout_;
  std::optional<Worker> worker_;
  Machine machine_;
  const Job* job_ = nullptr;
  std::vector<cases::Case> ahead_;
  bool loaded_ = false;
  Losses losses_;
};

}  // namespace poolcheck::run
