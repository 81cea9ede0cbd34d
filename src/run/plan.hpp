#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "report/result.hpp"
#include "run/specs.hpp"
#include "run/worker.hpp"
#include "spec/bind.hpp"

namespace poolcheck::run {

/// --workload, --dtype and --case. An empty list selects everything.
struct CaseFilter {
  std::vector<std::string> workloads;
  std::vector<std::string> dtypes;
  std::vector<std::string> ids;

  [[nodiscard]] bool keeps(const cases::Case& item) const;
};

struct Task {
  cases::Case item;
  int position = 0;     ///< In the whole run, before sharding.
  bool custom = false;  ///< The command line gave its call.
  std::optional<report::SweepPoint> sweep;

  /// Whether a GPU measures it.
  [[nodiscard]] bool measured() const { return item.workload || custom; }
};

/// A task and how it ended.
struct Finished {
  const Task* task;
  report::CaseResult result;
};

/// One op's share of a run.
struct Job {
  const spec::OpSpec* op = nullptr;
  LoadRequest subject;
  std::vector<Task> tasks;
  Code skip_code = Code::none;  ///< Set if the op is not to be run.
  std::string skip_reason;

  [[nodiscard]] bool runnable() const { return skip_code == Code::none; }
};

/// A job with no tasks yet. `kernel` and `reference` are the flags, which outrank the spec.
/// Throws UsageError if they name no file.
Job make_job(const Specs& specs, const spec::OpSpec& op, const std::string& kernel,
             const std::string& reference);

/// Drops what the filter does not keep, and numbers the rest. Throws UsageError, naming the flag at
/// fault, if it keeps nothing, unless errors in the specs may be why.
void narrow(std::vector<Job>& jobs, const CaseFilter& filter, const Specs& specs);

std::size_t count_tasks(const std::vector<Job>& jobs);

/// Parses `K/N`. Throws UsageError.
report::Shard parse_shard(const std::string& text);

/// Keeps every Nth case, so that each shard gets its part of every op and of its large cases.
/// Adds the jobs to `shard.plan`, in which nothing in `evidence_folder` counts as a source.
void keep_shard(std::vector<Job>& jobs, report::Shard& shard,
                const std::filesystem::path& evidence_folder);

/// A result that no worker gave, with what the spec alone says of the case.
report::CaseResult result_without_run(const cases::Case& item, const spec::Binding& binding,
                                      Status status, Code code, const std::string& reason);

/// A declared case is bound from its row, which says more than its call can.
spec::Binding bind_case(const spec::OpSpec& op, const cases::Case& item);

/// The elements of the inputs and outputs together; a double, so that it cannot overflow.
double size_of(const spec::Binding& binding);

}  // namespace poolcheck::run
