#pragma once

#include <filesystem>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"

namespace poolcheck::cli {

/// Each run is a saved report, or a folder of evidence or of shards.
struct CompareOptions {
  std::filesystem::path old_run;
  std::filesystem::path new_run;
  OutputOptions output;
};

Flags flags_of(CompareOptions& options);

/// Finds new failures, lost cases and slowdowns.
ExitStatus compare(const CompareOptions& options);

}  // namespace poolcheck::cli
