#include "run/specs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "report/format.hpp"
#include "run/name_match.hpp"
#include "spec/load.hpp"
#include "spec/validate.hpp"

namespace poolcheck::run {
namespace {

namespace fs = std::filesystem;

fs::path default_specs() {
  if (fs::is_directory("specs")) return "specs";
  fs::path installed = install_root() / "share" / "poolcheck" / "specs";
  if (fs::is_directory(installed)) return fs::canonical(installed);
  throw UsageError("there is no ./specs and no " + installed.string() + ": name a file or folder");
}

bool is_error(const Diagnostic& found) { return found.severity == Severity::error; }

/// An entry that is too broken to load is known only by its diagnostics.
void require_ops(const std::vector<std::string>& patterns, const spec::SpecSet& specs,
                 const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> names;
  for (const Diagnostic& found : diagnostics) {
    // The op may lie in a file that could not be read; that error is the one to show.
    if (found.op.empty() && is_error(found)) return;
    if (!found.op.empty()) names.push_back(found.op);
  }
  for (const spec::OpSpec& op : specs.ops) names.push_back(op.name);
  require_matches("op", patterns, names);
}

}  // namespace

bool SpecOptions::ignores(const Diagnostic& found) const {
  return std::ranges::count(ignored_codes, found.code) > 0;
}

std::vector<Diagnostic> Specs::errors() const {
  std::vector<Diagnostic> found;
  std::ranges::copy_if(diagnostics, std::back_inserter(found), is_error);
  return found;
}

bool Specs::has_errors(const spec::OpSpec& op) const {
  return std::ranges::any_of(
      diagnostics, [&](const Diagnostic& found) { return is_error(found) && found.op == op.name; });
}

Specs load_specs(const SpecOptions& options) {
  for (const fs::path& path : options.paths) {
    if (path.has_parent_path() || path.has_extension() || fs::exists(path)) continue;
    throw UsageError(fmt::format("there is no file or folder {}; to choose an op, write --op {}",
                                 path.string(), report::shell_word(path.string())));
  }
  Specs specs;
  specs.paths = options.paths.empty() ? std::vector{default_specs()} : options.paths;
  specs.all = std::make_shared<const spec::SpecSet>(
      spec::load(specs.paths, {.bind_shape_symbols = options.bind_shape_symbols}));
  specs.diagnostics = spec::validate(*specs.all);
  if (options.paths.empty() && specs.paths[0] != "specs") {
    specs.diagnostics.push_back(
        {.severity = Severity::note,
         .code = "not-checked",
         .location = {.file = specs.paths[0].string()},
         .message = "there is no ./specs, so these are poolcheck's own specs",
         .fix = "name your spec file or folder"});
  }
  require_ops(options.ops, *specs.all, specs.diagnostics);
  for (const spec::OpSpec& op : specs.all->ops) {
    if (selects(options.ops, op.name)) specs.selected.push_back(&op);
  }
  std::erase_if(specs.diagnostics, [&](const Diagnostic& found) {
    return options.ignores(found) || (!found.op.empty() && !selects(options.ops, found.op));
  });
  return specs;
}

}  // namespace poolcheck::run
