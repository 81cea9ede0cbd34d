#include "cli/gate.hpp"

#include <algorithm>

#include "cli/common_flags.hpp"
#include "cli/rerun.hpp"
#include "evidence/gate.hpp"
#include "run/name_match.hpp"
#include "spec/load.hpp"

namespace poolcheck::cli {
namespace {

std::vector<Diagnostic> lost_since_base(const GateOptions& options, const run::Specs& specs) {
  const spec::SpecSet base =
      spec::load({options.base}, {.bind_shape_symbols = options.specs.bind_shape_symbols});
  std::vector<Diagnostic> found;
  for (Diagnostic problem : base.diagnostics) {
    if (problem.severity != Severity::error || base.find(problem.op) != nullptr) continue;
    problem.severity = Severity::warning;
    problem.code = "base-unreadable";
    problem.message = "this part of the base is not compared: " + problem.message;
    problem.fix.clear();
    found.push_back(std::move(problem));
  }
  const std::vector<Diagnostic> errors = specs.errors();
  for (const spec::OpSpec& op : base.ops) {
    // What does not load now has its error, and is not known to be removed.
    const bool broken = std::ranges::any_of(
        errors, [&](const Diagnostic& error) { return error.op.empty() || error.op == op.name; });
    if (run::selects(options.specs.ops, op.name) &&
        (!broken || specs.all->find(op.name) != nullptr)) {
      std::ranges::move(evidence::lost_since(op, *specs.all), std::back_inserter(found));
    }
  }
  return found;
}

}  // namespace

ExitStatus gate(const GateOptions& options) {
  if (std::filesystem::is_regular_file(options.reports)) {
    throw UsageError(options.reports.string() +
                     " is a file; --reports takes the folder that `run --record` wrote");
  }
  require_writable(options.output);
  const run::Specs specs = run::load_specs(options.specs);
  CommandLine run("run");
  for (const auto& path : options.specs.paths) run.path(path);
  run.flag("--bind-shape-symbols", options.specs.bind_shape_symbols);
  const evidence::GateSettings settings{options.reports, options.allow_stale, run.text()};

  report::Report result = evidence::gate(specs.selected, specs.errors(), settings);
  if (!options.base.empty()) {
    std::ranges::move(lost_since_base(options, specs), std::back_inserter(result.diagnostics));
  }
  return publish(result, options.output);
}

Flags flags_of(GateOptions& options) {
  return spec_flags(options.specs) +
         Flags{{"--reports", "DIR", &options.reports, "What run --record saved (default: reports)"},
               {"--allow-stale", "", &options.allow_stale, "Only warn of stale evidence"},
               {"--base", "PATH", &options.base,
                "Earlier specs: report what was demoted or removed since"}} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
