#include "cli/roofline.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "cases/generate.hpp"
#include "cli/common_flags.hpp"
#include "evidence/merge.hpp"

namespace poolcheck::cli {
namespace {

report::Device read_profile(const std::filesystem::path& path) {
  const std::optional<report::Device> device = evidence::read_results({path}).device;
  if (device && device->ceilings && device->ceilings->bytes_per_second > 0 &&
      device->ceilings->flops_per_second > 0) {
    return *device;
  }
  throw UsageError(fmt::format(
      "{} holds no GPU's measured ceilings; save them with `poolcheck run --output FILE` on a GPU",
      path.string()));
}

report::CaseResult predict(const spec::OpSpec& op, const run::Task& task,
                           const std::optional<report::Device>& device) {
  const spec::Binding binding = run::bind_case(op, task.item);
  const auto row = [&](Status status, Code code) {
    return run::result_without_run(task.item, binding, status, code, binding.reason);
  };
  report::CaseResult result = binding.outcome == spec::Outcome::rejected
                                  ? row(Status::rejected, Code::rejected)
                              : binding.predicted ? row(Status::pass, Code::none)
                                                  : row(Status::skipped, Code::unbound);
  result.position = task.position;
  result.cost = cost::not_measured("roofline only predicts");
  if (device && binding.predicted) {
    const auto best =
        cost::roofline_time({*binding.predicted}, cost::ArithmeticKind::float32, *device->ceilings);
    if (best) result.predicted_us = best->us;
  }
  return result;
}

}  // namespace

ExitStatus roofline(const RooflineOptions& options) {
  report::Report report{.command = "roofline"};
  if (!options.profile.empty()) report.device = read_profile(options.profile);
  const run::Specs specs = run::load_specs(options.specs);
  report.diagnostics = specs.errors();

  std::vector<run::Job> jobs;
  for (const spec::OpSpec* op : specs.selected) {
    run::Job& job = jobs.emplace_back(run::Job{.op = op});
    for (cases::Case& item : cases::declared(*op, /*seed=*/0))
      job.tasks.push_back({std::move(item)});
  }
  run::narrow(jobs, options.filter, specs);
  for (const run::Job& job : jobs) {
    for (const run::Task& task : job.tasks)
      report.cases.push_back(predict(*job.op, task, report.device));
  }
  return publish(report, options.output);
}

Flags flags_of(RooflineOptions& options) {
  return spec_flags(options.specs) + Flags{ignore_flag(options.specs)} +
         filter_flags(options.filter) +
         Flags{{"--profile", "FILE", &options.profile,
                "Predict times from the ceilings in the JSON of run or doctor on a GPU"}} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
