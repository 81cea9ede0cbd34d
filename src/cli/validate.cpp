#include "cli/validate.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "cli/common_flags.hpp"
#include "run/worker.hpp"

namespace poolcheck::cli {
namespace {

/// Adds what its reference has to say of each op. A call that crashes it costs that op's check
/// alone.
void check_references(const run::Specs& specs, bool bind_shape_symbols,
                      std::vector<Diagnostic>& diagnostics) {
  const run::WorkerOptions options{.device = {DeviceChoice::Kind::cpu},
                                   .specs = specs.paths,
                                   .bind_shape_symbols = bind_shape_symbols};
  std::optional<run::Worker> worker;
  for (const spec::OpSpec* op : specs.selected) {
    if (!worker || !worker->usable()) worker.emplace(options);
    try {
      std::ranges::move(worker->check_reference(op->name), std::back_inserter(diagnostics));
    } catch (const std::runtime_error& error) {
      diagnostics.push_back(op->diagnostic(
          "reference-failed", op->ref_api_location.line > 0 ? op->ref_api_location : op->location,
          std::string("cannot hold the spec against its reference: ") + error.what(), ""));
    }
  }
  std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& found) {
    return std::tie(found.location.file, found.location.line, found.location.column);
  });
}

}  // namespace

ExitStatus validate(const ValidateOptions& options) {
  const run::Specs specs = run::load_specs(options.specs);
  report::Report report{.command = "validate",
                        .strict = options.strict,
                        .ops_checked = static_cast<int>(specs.selected.size()),
                        .diagnostics = specs.diagnostics};
  if (options.reference) {
    check_references(specs, options.specs.bind_shape_symbols, report.diagnostics);
  }
  std::erase_if(report.diagnostics,
                [&](const Diagnostic& found) { return options.specs.ignores(found); });
  return publish(report, options.output);
}

Flags flags_of(ValidateOptions& options) {
  return spec_flags(options.specs) +
         Flags{{"--reference", "", &options.reference,
                "Also hold rules and formulas against the reference"},
               {"--strict", "", &options.strict, "Fail on warnings too"},
               ignore_flag(options.specs)} +
         output_flags(options.output);
}

}  // namespace poolcheck::cli
