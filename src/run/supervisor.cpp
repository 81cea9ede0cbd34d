#include "run/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace poolcheck::run {
namespace {

using Clock = std::chrono::steady_clock;

// Drawing inputs, the float64 reference and judging take time that is not the kernel's. One slow
// core does about this many elements a second.
constexpr double kElementsPerSecond = 4e6;

constexpr Seconds kLeastLoadLimit{120};
constexpr double kLoadLimitInTimeouts = 10;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

Code code_of(const ChildLost& lost) { return lost.hung() ? Code::timeout : Code::crash; }

/// The advice goes on the first line, before anything that the worker printed.
std::string reason_of(const ChildLost& lost) {
  std::string reason = lost.what();
  if (lost.hung()) {
    reason.insert(std::min(reason.find('\n'), reason.size()),
                  "; if it is only slow, raise --timeout");
  }
  return reason;
}

}  // namespace

Supervisor::Supervisor(WorkerOptions options, Seconds timeout)
    : options_(std::move(options)), timeout_(timeout) {
  start_worker();
  machine_ = worker_->machine();
  time_to_start_ = Seconds(phase_seconds_["start"]);
}

void Supervisor::begin(const Job& job, std::vector<cases::Case> ahead) {
  if (worker_ && worker_->has_outgrown_itself()) worker_.reset();
  job_ = &job;
  ahead_ = std::move(ahead);
  loaded_ = false;
}

void Supervisor::load() { loaded_worker(); }

report::CaseResult Supervisor::run(const cases::Case& item, Worker::RunFlags flags) {
  Worker& worker = loaded_worker();
  const spec::Binding binding = bind_case(*job_->op, item);
  const auto error = [&](Code code, const std::string& reason) {
    return result_without_run(item, binding, Status::error, code, reason);
  };
  flags.threads = threads_;
  report::CaseResult result;
  try {
    result = worker.run(item, flags, limit_for(binding));
    if (result.status == Status::fail || result.status == Status::error) {
      result.reason = worker.with_output(result.reason);
    }
  } catch (const ChildLost& lost) {
    result = error(code_of(lost), reason_of(lost));
  } catch (const std::runtime_error& refusal) {
    result = error(Code::worker_error, worker.with_output(refusal.what()));
  }
  for (const auto& [phase, seconds] : std::exchange(phase_seconds_, {})) {
    result.phase_seconds[phase] += seconds;
  }
  return result;
}

void Supervisor::warm_up(const cases::Case& item) {
  Worker& worker = loaded_worker();
  const Clock::time_point start = Clock::now();
  try {
    worker.warm_up(item, limit_for(bind_case(*job_->op, item)));
  } catch (const std::runtime_error&) {
    return;
  }
  phase_seconds_["warm-up"] += seconds_since(start);
}

std::vector<cost::TimeSample> Supervisor::sample(const cases::Case& item, int count) {
  Worker& worker = loaded_worker();
  try {
    return worker.sample(item, count, limit_for(bind_case(*job_->op, item)));
  } catch (const SampleFailed&) {
    throw;
  } catch (const ChildLost& lost) {
    throw SampleFailed(code_of(lost), reason_of(lost));
  } catch (const std::runtime_error& refusal) {
    throw SampleFailed(Code::worker_error, worker.with_output(refusal.what()));
  }
}

std::optional<cases::Case> Supervisor::literal(const cases::Case& item) {
  Worker& worker = loaded_worker();
  try {
    return worker.literal(item, Worker::kSetUpLimit);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Seconds Supervisor::limit_for(const spec::Binding& binding) const {
  return timeout_ + Seconds(size_of(binding) / kElementsPerSecond);
}

void Supervisor::start_worker() {
  const Clock::time_point start = Clock::now();
  loaded_ = false;
  worker_.emplace(options_);
  phase_seconds_["start"] += seconds_since(start);
}

Worker& Supervisor::loaded_worker() {
  try {
    if (lost_worker()) {
      start_worker();
      // Under `auto`, a GPU that has failed would be replaced by the CPU unseen.
      if (worker_->machine().device.kind != machine_.device.kind) {
        worker_.reset();
        throw Unavailable(fmt::format("a new worker cannot use {}", machine_.device.name));
      }
    }
    if (!loaded_) {
      const Clock::time_point start = Clock::now();
      worker_->load(job_->subject, std::exchange(ahead_, {}),
                    std::max(kLeastLoadLimit, timeout_ * kLoadLimitInTimeouts));
      loaded_ = true;
      phase_seconds_["load"] += seconds_since(start);
    }
    return *worker_;
  } catch (const UsageError& error) {
    throw LoadFailed(error.what(), ExitStatus::usage);
  } catch (const Unavailable& error) {
    throw LoadFailed(error.what(), ExitStatus::unavailable);
  } catch (const ChildLost& lost) {
    throw LoadFailed("while loading the kernel, " + reason_of(lost), ExitStatus::check_failed);
  } catch (const RequestFailed& error) {
    throw LoadFailed(worker_->with_output(error.what()), ExitStatus::check_failed);
  }
}

}  // namespace poolcheck::run
