#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "spec/model.hpp"

namespace poolcheck::run {

/// PATH..., --op, --bind-shape-symbols and --ignore.
struct SpecOptions {
  std::vector<std::filesystem::path> paths;  ///< None means ./specs, else the installed specs.
  std::vector<std::string> ops;              ///< Names or globs. None means every op.
  bool bind_shape_symbols = false;
  std::vector<std::string> ignored_codes;

  [[nodiscard]] bool ignores(const Diagnostic& found) const;
};

/// Specs, read and validated, and the ops that a command is about.
struct Specs {
  std::vector<std::filesystem::path> paths;  ///< With the default filled in.
  std::shared_ptr<const spec::SpecSet> all;
  std::vector<const spec::OpSpec*> selected;
  std::vector<Diagnostic> diagnostics;  ///< About the selected ops and about whole files.

  [[nodiscard]] std::vector<Diagnostic> errors() const;
  [[nodiscard]] bool has_errors(const spec::OpSpec& op) const;
};

/// Throws UsageError for an unreadable path, or an `--op` that matches nothing.
Specs load_specs(const SpecOptions& options);

}  // namespace poolcheck::run
