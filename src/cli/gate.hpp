#pragma once

#include <filesystem>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/specs.hpp"

namespace poolcheck::cli {

struct GateOptions {
  run::SpecOptions specs;
  OutputOptions output;
  std::filesystem::path reports = "reports";  ///< The folder that `run --record` wrote.
  std::filesystem::path base;                 ///< An earlier revision of the specs; may be empty.
  bool allow_stale = false;
};

Flags flags_of(GateOptions& options);

/// Holds each op's `status` against recorded GPU evidence.
ExitStatus gate(const GateOptions& options);

}  // namespace poolcheck::cli
