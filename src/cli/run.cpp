#include "cli/run.hpp"

#include <algorithm>
#include <array>

#include "cli/common_flags.hpp"
#include "cli/progress.hpp"
#include "cli/rerun.hpp"
#include "protocol/level.hpp"
#include "report/verdict.hpp"
#include "run/engine.hpp"
#include "run/sweep.hpp"

namespace poolcheck::cli {
namespace {

// In the order of run::CaseSet.
constexpr auto kCaseSets = std::to_array<std::string_view>({"declared", "generated", "all"});

run::Request request_of(const RunOptions& options) {
  run::Request request = options.request;
  request.kernel = with_environment(request.kernel);
  request.level = protocol::parse_level(options.measure).value_or(request.level);
  if (const auto* set = std::ranges::find(kCaseSets, options.cases); set != kCaseSets.end()) {
    request.cases = static_cast<run::CaseSet>(set - kCaseSets.begin());
  }
  if (!options.shard.empty()) request.shard = run::parse_shard(options.shard);
  return request;
}

std::string rerun_command(const run::Request& request, const report::CaseResult& result) {
  const run::Request defaults;
  const std::string dtype(info(result.dtype).name);
  CommandLine line("run");
  for (const auto& path : request.specs.paths) line.path(path);
  line.option("--op", result.op);
  if (request.has_own_calls()) {
    line.options("--workload", request.filter.workloads)
        .options("--shape", request.custom.shapes)
        .options("--param", request.custom.params)
        .option("--sweep", result.sweep ? run::sweep_argument(*result.sweep) : "")
        .option("--dtype", dtype);
  } else {
    // Which cases are generated depends on --dtype.
    line.option("--case", result.id)
        .options("--dtype", result.workload ? std::vector<std::string>{} : request.filter.dtypes)
        .flag("--thorough", request.thorough);
  }
  return line.kernel_options(request.kernel, result.kernel_index.value_or(0))
      .option("--seed", std::to_string(request.seed), std::to_string(defaults.seed))
      .option("--measure", std::string(protocol::to_string(request.level)),
              std::string(protocol::to_string(defaults.level)))
      .flag("--strict", request.strict)
      .spec_options(request.specs)
      .option("--failures", request.failures, defaults.failures)
      .text();
}

/// The progress line is gone when this returns.
run::Outcome run_with_progress(const run::Request& request) {
  Progress progress;
  return run::run_request(request, progress);
}

}  // namespace

ExitStatus run(const RunOptions& options) {
  const run::Request request = request_of(options);
  require_writable(options.output);
  auto [report, status] = run_with_progress(request);
  for (report::CaseResult& result : report.cases) {
    if (report::failed(result)) result.rerun = rerun_command(request, result);
  }
  return publish(report, options.output) == ExitStatus::usage ? ExitStatus::usage : status;
}

Flags flags_of(RunOptions& options) {
  run::Request& request = options.request;
  const Flags choice = {
      {"--case", "ID", &request.filter.ids, "Only this case; repeats, and takes globs"},
      {"--cases",
       "SET",
       &options.cases,
       "declared, generated or all (default: all; declared with --workload)",
       {kCaseSets.begin(), kCaseSets.end()}},
      {"--thorough", "", &request.thorough, "Add the long tail, and cases past 2^31 elements"},
      {"--seed", "N", &request.seed, "Draw other values (default: 0)"},
      {"--shape", "INPUT=SIZES", &request.custom.shapes,
       "Run one call with this shape, as in input=8,64,56,56; repeats"},
      {"--param", "NAME=VALUE", &request.custom.params,
       "Run one call with this param, as in kernel_size=3; repeats"},
      {"--sweep", "NAME=VALUES", &request.sweep,
       "Run one call for each value of a param, symbol or axis, as in N=256:4096:x2"},
      {"--changed", "", &request.changed,
       "Only the ops whose evidence is missing, stale or failing"},
      {"--shard", "K/N", &options.shard, "Run the Kth of N equal parts"}};
  const Flags cost = {
      {"--measure",
       "LEVEL",
       &options.measure,
       "none, time or all (default)",
       {protocol::kLevelNames.begin(), protocol::kLevelNames.end()}},
      {"--require-counters", "", &request.require_counters,
       "Exit 3 unless bytes and FLOPs are measured"},
      {"--strict", "", &request.strict, "Fail where measured bytes differ from the formula"},
      {"--record", "DIR", &request.record, "Save evidence for the gate"},
      {"--failures", "DIR", &request.failures,
       "Where to save failing cases (default: poolcheck-failures)"},
      {"--no-shrink", "", &request.no_shrink, "Neither shrink nor save failing cases"},
      {"--phase-times", "", &request.phase_times, "Show where the run's own time went"}};
  return spec_flags(request.specs) + Flags{ignore_flag(request.specs)} +
         filter_flags(request.filter) + choice + kernel_flags(request.kernel) + cost +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
