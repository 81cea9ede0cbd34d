#include "cli/replay.hpp"

#include <algorithm>

#include "cases/case_file.hpp"
#include "cli/common_flags.hpp"
#include "cli/progress.hpp"
#include "cli/rerun.hpp"
#include "report/verdict.hpp"
#include "run/interrupt.hpp"
#include "run/name_match.hpp"
#include "run/worker_pool.hpp"

namespace poolcheck::cli {
namespace {

struct FiledCase {
  std::filesystem::path file;
  cases::Case item;
};

std::vector<FiledCase> read_cases(const ReplayOptions& options) {
  std::vector<FiledCase> filed;
  std::vector<std::string> ids;
  for (const auto& file : options.files) {
    for (cases::Case& item : cases::read_case_file(file)) {
      ids.push_back(item.id);
      if (run::selects(options.ids, item.id)) filed.push_back({file, std::move(item)});
    }
  }
  run::require_matches("case", options.ids, ids);
  return filed;
}

report::CaseResult unknown_op(const run::Task& task, const run::Specs& specs) {
  std::vector<std::string> names;
  names.reserve(specs.selected.size());
  for (const spec::OpSpec* op : specs.selected) names.push_back(op->name);
  report::CaseResult result = run::result_without_run(
      task.item, {}, Status::error, Code::unknown_op,
      run::unknown_name("op", task.item.call.op, names) + " (--specs names other specs)");
  result.position = task.position;
  return result;
}

/// A job for each op, in the order that the cases first name them. A case of an op that the specs
/// lack goes straight into the report.
std::vector<run::Job> plan_jobs(const std::vector<FiledCase>& filed, const run::Specs& specs,
                                const run::KernelOptions& options, report::Report& report) {
  std::vector<run::Job> jobs;
  int position = 0;
  for (const auto& [file, item] : filed) {
    run::Task task{item, position++};
    const spec::OpSpec* op = specs.all->find(item.call.op);
    if (op == nullptr) {
      report.cases.push_back(unknown_op(task, specs));
      continue;
    }
    auto job = std::ranges::find(jobs, op, &run::Job::op);
    if (job == jobs.end()) {
      job = jobs.insert(
          job, run::make_job(specs, *op, options.kernels.empty() ? "" : options.kernels.front(),
                             options.reference));
    }
    job->tasks.push_back(std::move(task));
  }
  return jobs;
}

report::CaseResult replay_case(run::Supervisor& supervisor, const run::Task& task) {
  const cases::Case& item = task.item;
  report::CaseResult result =
      supervisor.run(item, {.values = !item.values.empty() || cases::fits_literal(item)});
  result.expected_rejection = item.expect && item.expect->error;
  const bool accepted = result.status != Status::rejected && result.status != Status::error;
  if (result.expected_rejection && accepted) {
    result.status = Status::fail;
    result.code = Code::not_rejected;
    result.reason = "the call was accepted, and the case expects an error: " + *item.expect->error;
  }
  return result;
}

std::string rerun_command(const ReplayOptions& options, const FiledCase& filed) {
  CommandLine line("replay");
  line.path(filed.file).option("--case", filed.item.id);
  for (const auto& path : options.specs.paths) line.option("--specs", path);
  return line.kernel_options(options.kernel).spec_options(options.specs).text();
}

}  // namespace

ExitStatus replay(const ReplayOptions& options) {
  if (options.kernel.kernels.size() > 1) {
    throw UsageError("--kernel can be given only once here; `run` compares several");
  }
  require_writable(options.output);
  const std::vector<FiledCase> filed = read_cases(options);
  const run::Specs specs = run::load_specs(options.specs);
  report::Report report{.command = "replay", .diagnostics = specs.errors()};
  std::erase_if(report.diagnostics, [&](const Diagnostic& error) {
    const auto of_its_op = [&](const FiledCase& one) { return one.item.call.op == error.op; };
    return !error.op.empty() && std::ranges::none_of(filed, of_its_op);
  });
  const std::vector<run::Job> jobs = plan_jobs(filed, specs, options.kernel, report);

  std::optional<ExitStatus> load_status;
  {
    Progress progress;
    progress.planned(run::count_tasks(jobs));
    run::WorkerPool pool(
        with_environment(options.kernel),
        run::worker_options(options.kernel, specs, options.specs, jobs, cost::Level::none), jobs,
        progress);
    if (const run::Machine* machine = pool.machine()) {
      report.device = machine->device;
      progress.started(*machine, pool.devices(), cost::Level::none);
    }
    run::defer_interrupts();
    for (auto& [task, result] : pool.run({.run_case = replay_case})) {
      if (report::failed(result)) result.rerun = rerun_command(options, filed[task->position]);
      result.backward = options.kernel.backward;
      result.loaded.reset();
      result.phase_seconds.clear();
      report.cases.push_back(std::move(result));
    }
    load_status = pool.load_status();
  }
  report.interrupted = run::interrupted();
  report.cases_not_reached = static_cast<int>(filed.size() - report.cases.size());
  std::ranges::sort(report.cases, {}, &report::CaseResult::position);
  if (publish(report, options.output) == ExitStatus::usage) return ExitStatus::usage;
  return run::exit_status(report, load_status);
}

Flags flags_of(ReplayOptions& options) {
  return Flags{{"FILE", "FILE", &options.files, "Case files", {}, true},
               {"--case", "ID", &options.ids, "Only this case; repeats, and takes globs"},
               {"--specs", "PATH", &options.specs.paths,
                "A spec file or folder; repeats (default: ./specs, else the installed specs)"},
               bind_flag(options.specs),
               ignore_flag(options.specs)} +
         kernel_flags(options.kernel) + output_flags(options.output);
}

}  // namespace poolcheck::cli
