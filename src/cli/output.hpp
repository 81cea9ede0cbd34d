#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "report/render.hpp"

namespace poolcheck::cli {

/// --format and --output.
struct OutputOptions {
  report::Format format = report::Format::text;
  std::vector<std::filesystem::path> files;  ///< Each in the format that its extension names.
};

/// Throws UsageError now, before a long run, if a file could not be saved after it. Only an
/// earlier report may be replaced.
void require_writable(const OutputOptions& options);

/// Prints the report, saves it if asked, and gives its exit status; or 2 if it was not saved.
ExitStatus publish(const report::Report& report, const OutputOptions& options);

/// Writes to stdout. Throws UsageError unless it is written or its reader has left.
void print(std::string_view text);

/// Says on stderr why a command ended with no result. If its words ask for JSON, stdout gets a
/// report with that one error, since a script will parse it. Gives `status`.
ExitStatus complain(const std::vector<std::string>& words, const std::exception& error,
                    ExitStatus status);

}  // namespace poolcheck::cli
