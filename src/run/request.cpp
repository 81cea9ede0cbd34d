#include "run/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"
#include "cases/generate.hpp"
#include "cases/notes.hpp"
#include "evidence/gate.hpp"
#include "report/format.hpp"
#include "report/verdict.hpp"
#include "run/name_match.hpp"
#include "run/sweep.hpp"

namespace poolcheck::run {
namespace {

constexpr const char* kDefaultEvidence = "reports";

void add_once(report::Report& report, Diagnostic found) {
  if (std::ranges::count(report.diagnostics, found) == 0) {
    report.diagnostics.push_back(std::move(found));
  }
}

CaseSet wanted_cases(const Request& request) {
  const bool only_workloads =
      !request.filter.workloads.empty() && request.filter.ids.empty() && !request.thorough;
  return request.cases.value_or(only_workloads ? CaseSet::declared : CaseSet::all);
}

std::vector<cases::Case> spec_cases(const Job& job, const Request& request) {
  const CaseSet wanted = wanted_cases(request);
  std::vector<cases::Case> items;
  if (wanted != CaseSet::generated || !job.runnable()) {
    items = cases::declared(*job.op, request.seed);
  }
  if (items.empty() && !job.runnable()) {
    // With no workload to stand for it, the op still gets a row that says why it is skipped.
    items.push_back({.id = std::string(to_string(job.skip_code)), .call = {.op = job.op->name}});
  }
  if (wanted != CaseSet::declared && job.runnable()) {
    std::vector<Dtype> dtypes;
    for (const std::string& name : request.filter.dtypes) {
      if (const auto dtype = parse_dtype(name)) dtypes.push_back(*dtype);
    }
    const auto depth = request.thorough ? cases::Depth::thorough : cases::Depth::quick;
    std::ranges::move(cases::generated(*job.op, depth, request.seed, dtypes),
                      std::back_inserter(items));
  }
  return items;
}

std::vector<Task> tasks_of(const Job& job, const Request& request) {
  if (!request.sweep.empty()) {
    return sweep_tasks(*job.op, request.sweep, request.custom, request.filter, request.seed);
  }
  const bool custom = request.custom.given();
  std::vector<Task> tasks;
  for (cases::Case& item : custom
                               ? custom_cases(*job.op, request.custom, request.filter, request.seed)
                               : spec_cases(job, request)) {
    tasks.push_back({.item = std::move(item), .custom = custom});
  }
  return tasks;
}

/// An op that has no cases at all would otherwise leave no trace in the report.
void warn_of_empty_jobs(const std::vector<Job>& jobs, const Request& request,
                        report::Report& report) {
  if (!request.filter.workloads.empty() || !request.filter.ids.empty() ||
      !request.filter.dtypes.empty()) {
    return;
  }
  for (const Job& job : jobs) {
    if (!job.tasks.empty()) continue;
    add_once(report, {.severity = Severity::warning,
                      .code = "no-cases",
                      .op = job.op->name,
                      .message = "it has no case to run, so it was not checked",
                      .fix = "add a workload to its spec"});
  }
}

void drop_current(std::vector<Job>& jobs, const Request& request, report::Report& report) {
  const std::filesystem::path folder = request.record.empty() ? kDefaultEvidence : request.record;
  std::vector<std::string> current;
  std::erase_if(jobs, [&](const Job& job) {
    if (!job.runnable() || job.tasks.empty() ||
        !evidence::is_current(*job.op, subject_of(job, request.kernel), folder,
                              /*cpu_counts=*/request.kernel.device == "cpu")) {
      return false;
    }
    current.push_back(job.op->name);
    return true;
  });
  if (current.empty()) return;
  add_once(report, {.severity = Severity::note,
                    .code = std::string(report::kEvidenceCurrent),
                    .message = fmt::format("--changed left out {} with current evidence in {}: {}",
                                           report::counted(current.size(), "op"), folder.string(),
                                           listed(current))});
}

}  // namespace

void refuse_conflicts(const Request& request) {
  if (request.require_counters && request.level != cost::Level::all) {
    throw UsageError("--require-counters needs --measure all");
  }
  const bool uses_evidence = !request.record.empty() || request.changed;
  if (request.has_own_calls() &&
      (uses_evidence || !request.filter.ids.empty() || request.cases || request.thorough)) {
    throw UsageError(
        "--shape, --param and --sweep name the calls to run: not with --case, --cases, "
        "--thorough, --record or --changed");
  }
  if (uses_evidence && request.kernel.kernels.size() > 1) {
    throw UsageError("evidence is about one kernel: with --record or --changed, give one --kernel");
  }
  if (uses_evidence && request.kernel.backward) {
    throw UsageError(
        "evidence is about the forward pass, so --backward does not go with --record or --changed; "
        "to gate a backward pass, give it a spec with check.gradient_of");
  }
}

std::vector<Job> plan_jobs(const Request& request, const Specs& specs, const std::string& kernel,
                           report::Report& report) {
  if (request.has_own_calls() && specs.selected.size() > 1) {
    throw UsageError("--shape, --param and --sweep describe calls of one op: name it with --op");
  }
  std::vector<Job> jobs;
  for (const spec::OpSpec* op : specs.selected) {
    Job& job = jobs.emplace_back(make_job(specs, *op, kernel, request.kernel.reference));
    job.tasks = tasks_of(job, request);
  }
  warn_of_empty_jobs(jobs, request, report);
  // The flags' own calls have used the filter already.
  narrow(jobs, request.has_own_calls() ? CaseFilter{} : request.filter, specs);
  if (request.changed) drop_current(jobs, request, report);
  // Before sharding, so that the merged shards have the notes in the order of a whole run.
  for (const Job& job : jobs) {
    if (!job.runnable() || job.tasks.empty()) continue;
    for (Diagnostic& note : cases::notes(*job.op)) add_once(report, std::move(note));
  }
  if (report.shard) keep_shard(jobs, *report.shard, request.record);
  std::erase_if(jobs, [](const Job& job) { return job.tasks.empty(); });
  return jobs;
}

}  // namespace poolcheck::run
