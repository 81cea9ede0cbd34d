#include "run/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <limits>
#include <numeric>
#include <ranges>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/kernel_name.hpp"
#include "evidence/stamp.hpp"
#include "run/arguments.hpp"
#include "run/name_match.hpp"

namespace poolcheck::run {
namespace {

constexpr std::string_view kDefaultKernel = "builtin";

std::string dtype_name(const cases::Case& item) { return std::string(info(item.dtype).name); }

/// A misspelt value must not pass unseen because another value of the same flag matches.
void require_values(const std::vector<Job>& jobs, const CaseFilter& filter) {
  CaseFilter known;
  for (const Job& job : jobs) {
    for (const Task& task : job.tasks) {
      if (!task.item.label.empty()) known.workloads.push_back(task.item.label);
      known.dtypes.push_back(dtype_name(task.item));
      known.ids.push_back(task.item.id);
    }
  }
  require_matches("workload", filter.workloads, known.workloads);
  require_matches("case of dtype", filter.dtypes, known.dtypes);
  require_matches("case", filter.ids, known.ids);
}

/// A slip in a flag is told at once, and not by a worker for each op.
void require_file(std::string_view flag, const std::string& value, std::string_view wanted) {
  if (value.empty()) return;
  const KernelName name = parse_kernel(value);
  if (name.is_file() && !std::filesystem::exists(name.file)) {
    throw UsageError(
        fmt::format("there is no file {}; {} takes {}", name.file.string(), flag, wanted));
  }
}

}  // namespace

bool CaseFilter::keeps(const cases::Case& item) const {
  return selects(workloads, item.label) && selects(dtypes, dtype_name(item)) &&
         selects(ids, item.id);
}

Job make_job(const Specs& specs, const spec::OpSpec& op, const std::string& kernel,
             const std::string& reference) {
  require_file("--kernel", kernel, "a .cu, .cpp, .so or .py file, torch, torch.compile or builtin");
  require_file("--reference", reference, "FILE.py:fn");
  Job job{.op = &op, .subject = {op.name, op.check.kernel, op.check.reference}};
  if (job.subject.kernel.empty()) job.subject.kernel = kDefaultKernel;
  const bool kernel_given = !kernel.empty() || job.subject.kernel != kDefaultKernel;
  if (!kernel.empty()) job.subject.kernel = kernel;
  if (!reference.empty()) job.subject.reference = reference;

  if (specs.has_errors(op)) {
    job.skip_code = Code::invalid_spec;
    job.skip_reason = "the spec has errors";
  } else if (op.status == spec::Status::spec_only && !kernel_given) {
    job.skip_code = Code::spec_only;
    job.skip_reason = "the op is spec-only; give --kernel to run it";
  }
  return job;
}

void narrow(std::vector<Job>& jobs, const CaseFilter& filter, const Specs& specs) {
  const bool sound = specs.errors().empty();
  if (sound) require_values(jobs, filter);
  int position = 0;
  std::size_t dropped = 0;
  for (Job& job : jobs) {
    dropped += std::erase_if(job.tasks, [&](const Task& task) { return !filter.keeps(task.item); });
    for (Task& task : job.tasks) task.position = position++;
  }
  if (sound && position == 0 && dropped > 0) {
    throw UsageError("no case matches all of --workload, --dtype and --case together");
  }
}

std::size_t count_tasks(const std::vector<Job>& jobs) {
  std::size_t count = 0;
  for (const Job& job : jobs) count += job.tasks.size();
  return count;
}

report::Shard parse_shard(const std::string& text) {
  const std::vector<std::string> pieces = split(text, "/");
  const std::int64_t index = parse_count(pieces.front()).value_or(0);
  const std::int64_t count = parse_count(pieces.back()).value_or(0);
  if (pieces.size() != 2 || index == 0 || index > count ||
      count > std::numeric_limits<int>::max()) {
    throw UsageError(
        fmt::format("--shard takes K/N with K from 1 to N, as in 2/4, not '{}'", text));
  }
  return {.index = static_cast<int>(index), .count = static_cast<int>(count)};
}

void keep_shard(std::vector<Job>& jobs, report::Shard& shard,
                const std::filesystem::path& evidence_folder) {
  std::string plan = shard.plan;
  for (Job& job : jobs) {
    plan += fmt::format("{} {} {}\n", job.op->name, job.op->fingerprint, to_string(job.skip_code));
    if (job.runnable()) {
      // A shard that is run again after an edit must not merge with those from before it.
      const evidence::Stamp stamp = evidence::take_stamp(
          *job.op, {job.subject.kernel, job.subject.reference}, {}, evidence_folder);
      plan += fmt::format("{} {} {}\n", stamp.subject.kernel, stamp.subject.reference,
                          fmt::join(std::views::values(stamp.sources), " "));
    }
    for (const Task& task : job.tasks) plan += fmt::format("{} {}\n", task.item.id, task.item.seed);
    std::erase_if(job.tasks,
                  [&](const Task& task) { return task.position % shard.count != shard.index - 1; });
  }
  shard.plan = fingerprint(plan);
}

report::CaseResult result_without_run(const cases::Case& item, const spec::Binding& binding,
                                      Status status, Code code, const std::string& reason) {
  report::CaseResult result;
  result.op = item.call.op;
  result.id = item.id;
  result.workload = item.workload;
  result.label = item.label;
  result.dtype = item.dtype;
  result.status = status;
  result.code = code;
  result.reason = reason;
  result.call = binding.outcome == spec::Outcome::accepted ? binding.call : item.call;
  for (const TensorDesc& output : binding.outputs) result.outputs.push_back({.tensor = output});
  result.predicted = binding.predicted;
  result.cost = cost::not_measured("the case did not run to its end");
  return result;
}

spec::Binding bind_case(const spec::OpSpec& op, const cases::Case& item) {
  return item.workload ? spec::bind_workload(op, *item.workload, item.dtype)
                       : spec::bind(op, item.call);
}

double size_of(const spec::Binding& binding) {
  double elements = 0;
  for (const auto* tensors : {&binding.call.inputs, &binding.outputs}) {
    for (const TensorDesc& tensor : *tensors) {
      elements += std::accumulate(tensor.shape.begin(), tensor.shape.end(), 1.0, std::multiplies());
    }
  }
  return elements;
}

}  // namespace poolcheck::run
