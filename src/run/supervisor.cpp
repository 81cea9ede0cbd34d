#include "run/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolcheck::run {
namespace {

// Each loss costs a new worker, a second or more, and a hang its timeout as well. An op is given up
// only if its kernel has never returned, or the wait has grown too long.
constexpr int kLossesFromTheStart = 8;
constexpr int kLossesWorthAnyWait = 2;
constexpr Seconds kLongestWait{180};

// Drawing inputs, the float64 reference and judging take time that is not the kernel's. One slow
// core does about this many elements a second.
constexpr double kElementsPerSecond = 4e6;

constexpr Seconds kLeastLoadLimit{120};
constexpr double kLoadLimitInTimeouts = 10;

}  // namespace

Supervisor::Supervisor(WorkerOptions options, Seconds timeout)
    : options_(std::move(options)),
      timeout_(timeout),
      worker_(std::in_place, options_),
      machine_(worker_->machine()) {}

void Supervisor::begin(const Job& job, std::vector<cases::Case> ahead) {
  if (worker_ && worker_->has_outgrown_itself()) worker_.reset();
  job_ = &job;
  ahead_ = std::move(ahead);
  loaded_ = false;
  losses_ = {};
}

report::CaseResult Supervisor::run(const cases::Case& item, Worker::RunFlags flags) {
  const auto start = std::chrono::steady_clock::now();
  Worker& worker = loaded_worker();
  const spec::Binding binding = bind_case(*job_->op, item);
  const auto error = [&](Code code, const std::string& reason) {
    return result_without_run(item, binding, Status::error, code, reason);
  };
  report::CaseResult result;
  try {
    result = worker.run(item, flags, timeout_ + Seconds(size_of(binding) / kElementsPerSecond));
    if (result.status == Status::fail || result.status == Status::error) {
      result.reason = worker.with_output(result.reason);
    }
  } catch (const ChildLost& lost) {
    result = error(lost.hung() ? Code::timeout : Code::crash, lost.what());
  } catch (const std::runtime_error& refusal) {
    result = error(Code::worker_error, worker.with_output(refusal.what()));
  }
  ++losses_.tried;
  if (!worker.usable()) {
    ++losses_.count;
    losses_.time += std::chrono::steady_clock::now() - start;
  }
  return result;
}

std::optional<cases::Case> Supervisor::literal(const cases::Case& item) {
  Worker& worker = loaded_worker();
  try {
    return worker.literal(item, Worker::kSetUpLimit);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string Supervisor::why_give_up() const {
  if (losses_.count == losses_.tried && losses_.count >= kLossesFromTheStart) {
    return fmt::format("the first {} cases all crashed or hung", losses_.count);
  }
  if (losses_.count > kLossesWorthAnyWait && losses_.time >= kLongestWait) {
    return fmt::format("crashes and hangs have taken {:.0f} s", kLongestWait.count());
  }
  return "";
}

Worker& Supervisor::loaded_worker() {
  try {
    if (!worker_ || !worker_->usable()) {
      loaded_ = false;
      worker_.emplace(options_);
      // Under `auto`, a GPU that has failed would be replaced by the CPU unseen.
      if (worker_->machine().device.kind != machine_.device.kind) {
        worker_.reset();
        throw Unavailable(fmt::format("a new worker cannot use {}", machine_.device.name));
      }
    }
    if (!loaded_) {
      worker_->load(job_->subject, std::exchange(ahead_, {}),
                    std::max(kLeastLoadLimit, timeout_ * kLoadLimitInTimeouts));
      loaded_ = true;
    }
    return *worker_;
  } catch (const UsageError& error) {
    throw LoadFailed(error.what(), ExitStatus::usage);
  } catch (const Unavailable& error) {
    throw LoadFailed(error.what(), ExitStatus::unavailable);
  } catch (const ChildLost& lost) {
    throw LoadFailed(fmt::format("while loading the kernel, {}", lost.what()),
                     ExitStatus::check_failed);
  } catch (const RequestFailed& error) {
    throw LoadFailed(worker_->with_output(error.what()), ExitStatus::check_failed);
  }
}

}  // namespace poolcheck::run
