#include "cli/roofline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "cases/generate.hpp"
#include "cli/common_flags.hpp"
#include "cost/profiles.hpp"
#include "evidence/merge.hpp"
#include "ops/description.hpp"

namespace poolcheck::cli {
namespace {

report::Device read_profile(const std::filesystem::path& path) {
  const auto& shipped = cost::shipped_profiles();
  if (!std::filesystem::exists(path)) {
    if (const auto found = shipped.find(path); found != shipped.end()) {
      return Json::parse(found->second).at("device").get<report::Device>();
    }
    throw UsageError(
        fmt::format("cannot read {}: it is no file, and none of the shipped profiles: {}",
                    path.string(), fmt::join(shipped | std::views::keys, ", ")));
  }
  const std::optional<report::Device> device = evidence::read_results({path}).device;
  if (device && device->ceilings) return *device;
  throw UsageError(fmt::format(
      "{} holds no GPU's measured ceilings; save them with `poolcheck run --output FILE` on a GPU",
      path.string()));
}

/// The arithmetic that the spec names, or else that a good kernel of the op's family would use.
std::optional<cost::ArithmeticKind> likely_arithmetic(const spec::OpSpec& op, Dtype dtype) {
  using Kind = cost::ArithmeticKind;
  if (const auto named = cost::parse_arithmetic_kind(op.check.arithmetic)) return named;
  if (dtype == Dtype::float64 || dtype == Dtype::complex128) return Kind::float64;
  const std::string family = ops::family_of(op);
  const bool multiplies_matrices =
      family == "matmul" || family == "convolution" || family == "attention";
  const DtypeInfo& type = info(dtype);
  if (type.bytes >= 4) {
    return multiplies_matrices && op.check.precision >= Precision::tf32 ? Kind::tf32
                                                                        : Kind::float32;
  }
  if (family.empty()) return std::nullopt;
  if (!multiplies_matrices) return Kind::float32;
  if (type.bytes == 2) return Kind::tensor16;
  return type.kind == DtypeKind::floating ? Kind::fp8 : Kind::int8;
}

void predict_time(report::CaseResult& result, const spec::OpSpec& op,
                  const cost::Ceilings& ceilings) {
  const auto kind = likely_arithmetic(op, result.dtype);
  const cost::Expected expected{.predicted = *result.predicted,
                                .has_float64 = kind == cost::ArithmeticKind::float64};
  result.assessment.arithmetic = kind;
  if (const auto best = cost::roofline_time(expected, kind, ceilings)) {
    result.predicted_us = best->us;
    result.assessment.bound = best->bound;
  } else {
    result.assessment.why =
        kind ? fmt::format("the profile has no ceiling for {} arithmetic", name(*kind))
             : "no ceiling is known: set `check.arithmetic`";
  }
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
  if (device && result.predicted) predict_time(result, op, *device->ceilings);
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
                "Predict times on a GPU: h100, h200, or the JSON of run or doctor there"}} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
