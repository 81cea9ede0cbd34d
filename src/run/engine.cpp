#include "run/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "evidence/recorder.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"
#include "run/interrupt.hpp"
#include "run/shrink_failures.hpp"
#include "run/turns.hpp"
#include "run/worker_pool.hpp"

namespace poolcheck::run {
namespace {

void require_counters(const Machine& machine) {
  std::string reason = machine.why_no_counters;
  if (machine.device.kind == "cpu") {
    reason = report::join({"only a GPU has counters", machine.why_no_gpu}, ": ");
  }
  if (!reason.empty()) throw Unavailable("--require-counters: " + reason);
}

/// Counters may be refused in the middle of a run too, as when another profiler attaches.
std::optional<Diagnostic> missing_counters(const report::Report& report, bool all_measured) {
  for (const report::CaseResult& result : report.cases) {
    const cost::Counters& counters = result.cost.counters;
    if (result.status != Status::pass || !(result.workload || all_measured)) continue;
    if (counters.traffic && counters.arithmetic) continue;
    return Diagnostic{.code = "counters-refused",
                      .op = result.op,
                      .message = fmt::format(
                          "--require-counters, and {} has none: {}", result.id,
                          counters.traffic ? counters.why_no_arithmetic : counters.why_no_traffic)};
  }
  return std::nullopt;
}

class Engine {
 public:
  Engine(const Request& request, Observer& observer)
      : request_(request),
        observer_(observer),
        specs_(load_specs(request.specs)),
        report_{.command = "run",
                .shard = request.shard,
                .strict = request.strict,
                .diagnostics = specs_.errors()} {}

  Outcome run() && {
    plan();
    for (KernelRun& kernel : kernels_) {
      if (!interrupted()) run_kernel(kernel);
    }
    if (kernels_.size() > 1 && report_.device) {
      compare_in_turns(kernels_, request_.kernel, observer_);
    }
    write_report();
    ExitStatus status = exit_status(report_, load_status_);
    if (const auto missing = missing_counters(report_, request_.has_own_calls());
        missing && request_.require_counters) {
      report_.diagnostics.push_back(*missing);
      if (status == ExitStatus::passed) status = ExitStatus::unavailable;
    }
    return {std::move(report_), status};
  }

 private:
  void plan() {
    std::vector<std::string> names = request_.kernel.kernels;
    if (names.empty()) names.emplace_back();
    for (const std::string& name : names) {
      KernelRun& kernel = kernels_.emplace_back();
      kernel.jobs = plan_jobs(request_, specs_, name, report_);
      kernel.worker =
          worker_options(request_.kernel, specs_, request_.specs, kernel.jobs, request_.level);
      planned_ += count_tasks(kernel.jobs);
    }
    observer_.planned(planned_);
    if (request_.record.empty()) return;
    recorder_.emplace(request_.record, request_.seed);
    for (const Job& job : kernels_.front().jobs) {
      if (job.runnable()) recorder_->begin(*job.op, subject_of(job, request_.kernel));
    }
  }

  /// Each kernel has workers of its own, so that none is blamed for what another did to a process.
  void run_kernel(KernelRun& kernel) try {
    WorkerPool pool(request_.kernel, kernel.worker, kernel.jobs, observer_);
    if (const Machine* machine = pool.machine()) note_machine(*machine, pool.devices());
    defer_interrupts();
    kernel.finished = pool.run(
        {.run_case =
             [](Supervisor& supervisor, const Task& task) {
               return supervisor.run(task.item, {.measure = task.custom});
             },
         .finish_job = [this](const Job& job, std::vector<Finished>& finished,
                              Supervisor* supervisor) { finish_job(job, finished, supervisor); }});
    if (const auto status = pool.load_status()) {
      load_status_ = std::min(load_status_.value_or(*status), *status);
    }
  } catch (const Interrupted&) {
    return;  // While this kernel's workers started. The earlier kernels' results are kept.
  }

  void note_machine(const Machine& machine, std::size_t devices) {
    if (!report_.device) {
      report_.device = machine.device;
      observer_.started(machine, devices, request_.level);
    } else if (report_.device->kind != machine.device.kind) {
      throw Unavailable(fmt::format("a new worker cannot use {}", report_.device->name));
    }
    if (request_.require_counters) require_counters(machine);
  }

  void finish_job(const Job& job, std::vector<Finished>& finished, Supervisor* supervisor) {
    if (!job.runnable()) return;
    std::vector<Diagnostic> warnings;
    if (!request_.no_shrink) {
      warnings = shrink_failures(job, finished, *supervisor, request_.failures, observer_);
    }
    for (auto& [task, result] : finished) {
      // A call that the user asked for by name must not go unchecked in a run that passes.
      if (result.code == Code::unbound && task->measured()) result.status = Status::error;
      report::hold_to_spec(result, job.op->check, request_.strict);
    }
    const std::scoped_lock lock(mutex_);
    if (recorder_) {
      for (const auto& [task, result] : finished) recorder_->add(task->item, result);
      std::ranges::move(recorder_->save(*report_.device), std::back_inserter(warnings));
    }
    if (report_.shard) {
      std::vector<report::CaseResult> results;
      for (const Finished& one : finished) {
        if (one.result.loaded) results.push_back(one.result);
      }
      report_.shard->loaded.merge(evidence::fingerprint_loaded(*job.op, results));
    }
    warnings_[&job] = std::move(warnings);
  }

  void write_report() {
    const auto count = static_cast<int>(kernels_.size());
    for (int index = 0; index < count; ++index) {
      for (const Job& job : kernels_[index].jobs) {
        std::ranges::move(warnings_[&job], std::back_inserter(report_.diagnostics));
      }
      for (auto& [task, result] : kernels_[index].finished) {
        result.position = task->position * count + index;
        if (count > 1) result.kernel_index = index;
        result.sweep = task->sweep;
        result.backward = request_.kernel.backward;
        result.loaded.reset();
        if (!request_.phase_times) result.phase_seconds.clear();
        report_.cases.push_back(std::move(result));
      }
    }
    std::ranges::sort(report_.cases, {}, &report::CaseResult::position);
    report_.interrupted = interrupted();
    report_.cases_not_reached = static_cast<int>(planned_ - report_.cases.size());
  }

  const Request& request_;
  Observer& observer_;
  Specs specs_;
  report::Report report_;
  std::vector<KernelRun> kernels_;
  std::size_t planned_ = 0;
  std::optional<ExitStatus> load_status_;

  std::mutex mutex_;  ///< For those below, and the report's shard.
  std::optional<evidence::Recorder> recorder_;
  std::map<const Job*, std::vector<Diagnostic>> warnings_;
};

}  // namespace

Outcome run_request(const Request& request, Observer& observer) {
  refuse_conflicts(request);
  return Engine(request, observer).run();
}

}  // namespace poolcheck::run
