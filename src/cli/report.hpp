#pragma once

#include <filesystem>
#include <vector>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"

namespace poolcheck::cli {

struct ReportOptions {
  std::vector<std::filesystem::path> files;  ///< Saved reports, evidence files, or folders of them.
  OutputOptions output;
};

Flags flags_of(ReportOptions& options);

/// `poolcheck report`: merges saved results and renders them. It exits as the whole run would.
ExitStatus show_report(const ReportOptions& options);

}  // namespace poolcheck::cli
