#include "cli/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/generate.hpp"
#include "cli/common_flags.hpp"
#include "cli/progress.hpp"
#include "cli/rerun.hpp"
#include "evidence/recorder.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"
#include "run/interrupt.hpp"
#include "run/shrink_failures.hpp"

namespace poolcheck::cli {
namespace {

void refuse_conflicts(const RunOptions& options) {
  if (options.require_counters && options.measure != "all") {
    throw UsageError("--require-counters needs --measure all");
  }
  if (options.custom.given() && !(options.record.empty() && options.filter.ids.empty() &&
                                  options.cases.empty() && !options.thorough)) {
    throw UsageError(
        "--shape and --param run one call: not with --case, --cases, --thorough or --record");
  }
}

std::vector<cases::Case> cases_of(const run::Job& job, const RunOptions& options) {
  if (options.custom.given()) {
    return run::custom_cases(*job.op, options.custom, options.filter, options.seed);
  }
  const bool by_id = !options.filter.ids.empty();
  std::string wanted = options.cases;
  if (wanted.empty()) {
    wanted = options.filter.workloads.empty() || by_id || options.thorough ? "all" : "declared";
  }
  std::vector<cases::Case> items;
  if (wanted != "generated" || !job.runnable()) items = cases::declared(*job.op, options.seed);
  if (items.empty() && !job.runnable()) {
    // With no workload to stand for it, the op still gets a row that says why it is skipped.
    items.push_back({.id = std::string(to_string(job.skip_code)), .call = {.op = job.op->name}});
  }
  if (wanted != "declared" && job.runnable()) {
    const auto depth = options.thorough ? cases::Depth::thorough : cases::Depth::quick;
    std::ranges::move(cases::generated(*job.op, depth, options.seed), std::back_inserter(items));
  }
  return items;
}

std::vector<run::Job> plan_jobs(const run::Specs& specs, const RunOptions& options) {
  if (options.custom.given() && specs.selected.size() > 1) {
    throw UsageError("--shape and --param describe a call of one op: name it with --op");
  }
  std::vector<run::Job> jobs;
  for (const spec::OpSpec* op : specs.selected) {
    run::Job job = run::make_job(specs, *op, options.kernel.kernel, options.kernel.reference);
    for (cases::Case& item : cases_of(job, options)) job.tasks.push_back({std::move(item)});
    jobs.push_back(std::move(job));
  }
  // A custom call has used the filter already.
  run::narrow(jobs, options.custom.given() ? run::CaseFilter{} : options.filter, specs);
  return jobs;
}

std::string rerun_command(const RunOptions& options, const report::CaseResult& result) {
  const RunOptions defaults;
  CommandLine line("run");
  for (const auto& path : options.specs.paths) line.path(path);
  line.option("--op", result.op);
  if (options.custom.given()) {
    line.options("--workload", options.filter.workloads)
        .options("--shape", options.custom.shapes)
        .options("--param", options.custom.params)
        .option("--dtype", std::string(info(result.dtype).name));
  } else {
    line.option("--case", result.id).flag("--thorough", options.thorough);
  }
  return line.kernel_options(options.kernel)
      .option("--seed", std::to_string(options.seed), std::to_string(defaults.seed))
      .option("--measure", options.measure, defaults.measure)
      .flag("--strict", options.strict)
      .spec_options(options.specs)
      .option("--failures", options.failures, defaults.failures)
      .text();
}

void require_counters(const run::Machine& machine) {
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

void run_jobs(const std::vector<run::Job>& jobs, const RunOptions& options, run::WorkerPool& pool,
              evidence::Recorder* recorder, report::Report& report) {
  const auto run_case = [&](run::Supervisor& supervisor, const cases::Case& item) {
    return supervisor.run(item, {.measure = options.custom.given()});
  };
  const auto warn = [&](const std::vector<Diagnostic>& warnings) {
    report.diagnostics.insert(report.diagnostics.end(), warnings.begin(), warnings.end());
  };
  Progress progress(run::count_tasks(jobs));
  for (const run::Job& job : jobs) {
    if (run::interrupted()) break;
    std::vector<run::Finished> finished = pool.run(job, run_case, progress);
    if (job.runnable() && !options.no_shrink) {
      progress.show(job.op->name + ": looking for the smallest failing calls");
      warn(run::shrink_failures(job, finished, pool.first(), options.failures));
    }
    const bool recording = recorder != nullptr && job.runnable();
    for (auto& [task, result] : finished) {
      report::hold_to_spec(result, job.op->check, options.strict);
      if (report::failed(result)) result.rerun = rerun_command(options, result);
      if (recording) recorder->add(task->item, result);
      report.cases.push_back(std::move(result));
    }
    if (recording) warn(recorder->save(*report.device));
  }
}

}  // namespace

ExitStatus run(const RunOptions& options) {
  refuse_conflicts(options);
  require_writable(options.output);
  report::Report report{.command = "run", .strict = options.strict};
  if (!options.shard.empty()) report.shard = run::parse_shard(options.shard);

  const run::Specs specs = run::load_specs(options.specs);
  report.diagnostics = specs.errors();
  std::vector<run::Job> jobs = plan_jobs(specs, options);
  if (report.shard) run::keep_shard(jobs, *report.shard, options.record);
  std::erase_if(jobs, [](const run::Job& job) { return job.tasks.empty(); });

  std::optional<evidence::Recorder> recorder;
  if (!options.record.empty()) {
    recorder.emplace(options.record, options.seed);
    for (const run::Job& job : jobs) {
      if (job.runnable()) recorder->begin(*job.op, {job.subject.kernel, job.subject.reference});
    }
  }

  run::WorkerPool pool(options.kernel,
                       {.measure = options.measure,
                        .specs = specs.paths,
                        .bind_shape_symbols = options.specs.bind_shape_symbols},
                       jobs);
  if (const run::Machine* machine = pool.machine()) {
    report.device = machine->device;
    if (options.require_counters) require_counters(*machine);
  }
  run::defer_interrupts();
  run_jobs(jobs, options, pool, recorder ? &*recorder : nullptr, report);
  report.interrupted = run::interrupted();

  ExitStatus status = pool.exit_status(report);
  if (const auto missing = missing_counters(report, options.custom.given());
      missing && options.require_counters) {
    report.diagnostics.push_back(*missing);
    if (status == ExitStatus::passed) status = ExitStatus::unavailable;
  }
  return publish(report, options.output) == ExitStatus::usage ? ExitStatus::usage : status;
}

Flags flags_of(RunOptions& options) {
  const Flags choice = {
      {"--case", "ID", &options.filter.ids, "Only this case; repeats, and takes globs"},
      {"--cases",
       "SET",
       &options.cases,
       "declared, generated or all (default: all; declared with --workload)",
       {"declared", "generated", "all"}},
      {"--thorough", "", &options.thorough, "Add the long tail, and cases past 2^31 elements"},
      {"--seed", "N", &options.seed, "Draw other values (default: 0)"},
      {"--shape", "INPUT=SIZES", &options.custom.shapes,
       "Run one call with this shape, as in input=8,64,56,56; repeats"},
      {"--param", "NAME=VALUE", &options.custom.params,
       "Run one call with this param, as in kernel_size=3; repeats"},
      {"--shard", "K/N", &options.shard, "Run the Kth of N equal parts"}};
  const Flags cost = {
      {"--measure",
       "LEVEL",
       &options.measure,
       "none, time or all (default)",
       {"none", "time", "all"}},
      {"--require-counters", "", &options.require_counters,
       "Exit 3 unless bytes and FLOPs are measured"},
      {"--strict", "", &options.strict, "Fail where measured bytes differ from the formula"},
      {"--record", "DIR", &options.record, "Save evidence for the gate"},
      {"--failures", "DIR", &options.failures,
       "Where to save failing cases (default: poolcheck-failures)"},
      {"--no-shrink", "", &options.no_shrink, "Neither shrink nor save failing cases"}};
  return spec_flags(options.specs) + Flags{ignore_flag(options.specs)} +
         filter_flags(options.filter) + choice + kernel_flags(options.kernel) + cost +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
