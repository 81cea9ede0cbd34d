#include "cli/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "base/files.hpp"
#include "cli/terminal.hpp"
#include "evidence/evidence.hpp"
#include "report/printers.hpp"
#include "report/saved.hpp"
#include "report/verdict.hpp"

namespace poolcheck::cli {
namespace {

namespace fs = std::filesystem;
using report::Format;

Format format_of(const fs::path& file) {
  static const std::map<fs::path, Format> by_extension{
      {".txt", Format::text}, {".md", Format::markdown}, {".xml", Format::junit},
      {".csv", Format::csv},  {".html", Format::html},   {".svg", Format::svg}};
  const auto found = by_extension.find(file.extension());
  return found == by_extension.end() ? Format::json : found->second;
}

report::TextStyle style_of_stdout() {
  const std::optional<int> columns = terminal_width(STDOUT_FILENO);
  const char* no_color = std::getenv("NO_COLOR");
  if (!columns) return {};
  return {.color = no_color == nullptr || *no_color == '\0', .columns = *columns};
}

void require_writable(const fs::path& file) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(fmt::format("cannot write {}: {}", file.string(), cause));
  };
  // The file is replaced by renaming, which must not happen to a device or a folder.
  std::error_code error;
  if (!file.has_filename() || (fs::exists(file, error) && !fs::is_regular_file(file, error))) {
    refuse("--output takes a plain file; --format says what stdout gets");
  }
  if (evidence::is_evidence_file(file)) refuse("that name is for evidence, which --record saves");
  // An empty file is what `mktemp` and a job summary's path give.
  if (fs::exists(file, error) && !fs::is_empty(file) && !report::is_saved_report(read_file(file))) {
    refuse(
        "it exists and is no report of poolcheck's, so it is left as it is; --output names the "
        "file to write");
  }
  const fs::path folder = fs::absolute(file).parent_path();
  fs::create_directories(folder, error);
  if (error) refuse(error.message());
  if (access(folder.c_str(), W_OK) != 0) refuse(std::strerror(errno));
}

}  // namespace

void require_writable(const OutputOptions& options) {
  for (const fs::path& file : options.files) require_writable(file);
}

ExitStatus publish(const report::Report& report, const OutputOptions& options) {
  ExitStatus status = report::exit_status(report);
  // Saved first, since printing may wait on its reader. One bad file does not cost the others.
  for (const fs::path& file : options.files) {
    try {
      require_writable(file);
      write_file_atomically(fs::weakly_canonical(file), report::render(report, format_of(file)));
    } catch (const UsageError& error) {
      status = complain({}, error, ExitStatus::usage);
    }
  }
  // A table of cases and a plot have no place for findings.
  if (options.format == report::Format::csv || options.format == report::Format::svg) {
    for (const Diagnostic& found : report.diagnostics) {
      if (found.severity == Severity::error) std::cerr << report::render_diagnostic(found);
    }
  }
  print(report::render(report, options.format, style_of_stdout()));
  return status;
}

void print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) {
    throw UsageError(fmt::format("cannot write to stdout: {}", std::strerror(errno)));
  }
}

ExitStatus complain(const std::vector<std::string>& words, const std::exception& error,
                    ExitStatus status) {
  std::cerr << fmt::format("poolcheck: {}\n", error.what());
  // The words themselves are searched, because they may be what could not be parsed.
  const std::array<std::string, 2> asked = {"--format", "json"};
  if (std::ranges::search(words, asked) || std::ranges::count(words, "--format=json") > 0) {
    const char* code = status == ExitStatus::usage         ? "usage"
                       : status == ExitStatus::unavailable ? "unavailable"
                                                           : "command-failed";
    std::cout << report::render(
        {.command = words.front(), .diagnostics = {{.code = code, .message = error.what()}}},
        report::Format::json);
  }
  return status;
}

}  // namespace poolcheck::cli
