#include "run/worker_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <iostream>

#include "report/verdict.hpp"
#include "run/arguments.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::run {
namespace {

Finished finish(const Job& job, const Task& task, report::CaseResult result) {
  result.position = task.position;
  result.kernel = job.subject.kernel;
  return {&task, std::move(result)};
}

report::CaseResult skipped(const Job& job, const Task& task, Code code, const std::string& reason) {
  return result_without_run(task.item, bind_case(*job.op, task.item), Status::skipped, code,
                            reason);
}

void announce(const Machine& machine, const WorkerOptions& options, std::size_t workers) {
  std::string text =
      fmt::format("Running on {}: {}{}\n", machine.device.kind,
                  workers > 1 ? fmt::format("{} x ", workers) : "", machine.device.name);
  if (options.measure == "none") {
    // Nothing was asked for that could be missing.
  } else if (machine.device.kind == "cpu") {
    text += fmt::format("Only values are checked; time, bytes and FLOPs are not measured{}\n",
                        machine.why_no_gpu.empty() ? "" : ": " + machine.why_no_gpu);
  } else if (!machine.why_no_times.empty()) {
    text += fmt::format("Time is not measured: {}\n", machine.why_no_times);
  } else if (options.measure == "all" && !machine.why_no_counters.empty()) {
    text += fmt::format("Bytes and FLOPs are not measured: {}\n", machine.why_no_counters);
  }
  std::cerr << text;
}

/// One name for each worker.
std::vector<std::string> parse_devices(const std::string& text, bool measuring) {
  if (text == "auto" || text == "cpu") return {text};
  if (text == "cuda") return {"cuda:0"};
  const auto refuse = [&](std::string_view cause) {
    throw UsageError(fmt::format("--device {}: {}", text, cause));
  };
  constexpr std::string_view kForms = "use auto, cpu, cuda, cuda:N or cuda:N,M";
  constexpr std::string_view kPrefix = "cuda:";
  if (!text.starts_with(kPrefix)) refuse(kForms);
  std::vector<std::string> devices;
  for (const std::string& piece : split(text.substr(kPrefix.size()), ",")) {
    const auto index = parse_count(piece);
    if (!index) refuse(kForms);
    const std::string device = fmt::format("cuda:{}", *index);
    if (measuring && std::ranges::count(devices, device) > 0) {
      refuse("two workers on one GPU spoil its readings; add --measure none");
    }
    devices.push_back(device);
  }
  return devices;
}

}  // namespace

WorkerPool::WorkerPool(const KernelOptions& options, WorkerOptions worker,
                       const std::vector<Job>& jobs) {
  const std::vector<std::string> devices = parse_devices(options.device, worker.measure != "none");
  if (std::ranges::none_of(jobs, &Job::runnable)) return;
  worker.precision = parse_precision(options.precision);
  worker.backward = options.backward;
  std::vector<std::future<std::unique_ptr<Supervisor>>> starting;
  for (const std::string& device : devices) {
    worker.device = device;
    starting.push_back(std::async(std::launch::async, [worker, &options] {
      return std::make_unique<Supervisor>(worker, Seconds(options.timeout));
    }));
  }
  for (auto& started : starting) {
    supervisors_.push_back(started.get());
    const std::string& name = supervisors_.back()->machine().device.name;
    if (name != machine()->device.name) {
      throw UsageError(fmt::format("--device {}: a report is about one kind of GPU, not {} and {}",
                                   options.device, machine()->device.name, name));
    }
  }
  announce(*machine(), worker, devices.size());
}

const Machine* WorkerPool::machine() const {
  return supervisors_.empty() ? nullptr : &supervisors_.front()->machine();
}

std::vector<Finished> WorkerPool::run(const Job& job, const RunCase& run_case, Observer& progress) {
  std::vector<Finished> finished;
  if (!job.runnable()) {
    for (const Task& task : job.tasks) {
      finished.push_back(finish(job, task, skipped(job, task, job.skip_code, job.skip_reason)));
      progress.count(finished.back().result);
    }
    return finished;
  }
  std::vector<std::future<std::vector<Finished>>> shares;
  shares.reserve(supervisors_.size());
  for (std::size_t index = 0; index < supervisors_.size(); ++index) {
    shares.push_back(std::async(std::launch::async,
                                [&, index] { return run_share(index, job, run_case, progress); }));
  }
  for (auto& share : shares) std::ranges::move(share.get(), std::back_inserter(finished));
  std::ranges::sort(finished, {}, &Finished::task);
  progress.finish(job.op->name);
  return finished;
}

std::vector<Finished> WorkerPool::run_share(std::size_t index, const Job& job,
                                            const RunCase& run_case, Observer& progress) {
  std::vector<const Task*> share;
  std::vector<cases::Case> ahead;
  for (std::size_t next = index; next < job.tasks.size(); next += supervisors_.size()) {
    share.push_back(&job.tasks[next]);
    ahead.push_back(job.tasks[next].item);
  }
  Supervisor& supervisor = *supervisors_[index];
  supervisor.begin(job, std::move(ahead));

  std::vector<Finished> finished;
  std::string why_stopped;
  for (const Task* task : share) {
    progress.show(fmt::format("{} {}", job.op->name, task->item.id));
    report::CaseResult result;
    try {
      result = why_stopped.empty() ? run_case(supervisor, task->item)
                                   : skipped(job, *task, Code::not_run, why_stopped);
      if (why_stopped.empty()) why_stopped = supervisor.why_give_up();
    } catch (const LoadFailed& failure) {
      result = skipped(job, *task, Code::load_failed, failure.what());
      result.status = Status::error;
      why_stopped = "the kernel was not loaded";
      const std::scoped_lock lock(mutex_);
      load_status_ = std::min(load_status_.value_or(failure.status()), failure.status());
    } catch (const Interrupted&) {
      break;
    }
    progress.count(result);
    finished.push_back(finish(job, *task, std::move(result)));
  }
  return finished;
}

ExitStatus WorkerPool::exit_status(const report::Report& report) const {
  const bool other_faults =
      std::ranges::any_of(report.cases,
                          [](const report::CaseResult& result) {
                            return report::failed(result) && result.code != Code::load_failed;
                          }) ||
      std::ranges::count(report.diagnostics, Severity::error, &Diagnostic::severity) > 0;
  return load_status_ && !other_faults ? *load_status_ : report::exit_status(report);
}

}  // namespace poolcheck::run
