#include "evidence/libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/files.hpp"
#include "evidence/file_names.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

/// An edit of the others makes no build tool link again.
std::vector<std::string> compiled_sources(const spec::OpSpec& op, const fs::path& evidence_folder) {
  constexpr std::array kNotCompiled{"",      ".md",  ".rst",  ".txt",  ".py",  ".pyi",
                                    ".yaml", ".yml", ".json", ".toml", ".csv", ".so"};
  std::vector<std::string> names = further_sources(op, evidence_folder);
  std::erase_if(names, [&](const fs::path& name) {
    return std::ranges::count(kNotCompiled, name.extension().string()) > 0;
  });
  return names;
}

fs::file_time_type written_at(const fs::path& file) {
  std::error_code absent;
  return fs::last_write_time(file, absent);
}

/// Nothing says which source belongs to which of several libraries, so the newest stands for all.
fs::path newest_library(const spec::OpSpec& op, const Record& record) {
  if (fs::path own = kernel_library(op, record.stamp.subject); !own.empty()) return own;
  std::vector<fs::path> files;
  files.reserve(record.loaded.libraries.size());
  for (const std::string& name : std::views::keys(record.loaded.libraries)) {
    files.push_back(spec_folder(op) / name);
  }
  return std::ranges::max(files, {}, written_at);
}

/// Whether the same libraries were recorded with another content of this source.
bool edited_without_effect(const std::string& source, const Record& record,
                           const Evidence& earlier) {
  return std::ranges::any_of(earlier.records, [&](const Record& older) {
    const auto then = older.stamp.sources.find(source);
    return older.loaded.libraries == record.loaded.libraries && then != older.stamp.sources.end() &&
           then->second != record.stamp.sources.at(source);
  });
}

}  // namespace

fs::path kernel_library(const spec::OpSpec& op, const Subject& subject) {
  if (subject.kernel == "builtin") return install_root() / "lib/libpoolcheck_kernels.so";
  const fs::path file = file_of(located(op, subject).kernel);
  return is_library(file) && !op.check.sources.empty() ? file : "";
}

bool names_library_sources(const spec::OpSpec& op, const fs::path& evidence_folder) {
  return !compiled_sources(op, evidence_folder).empty();
}

std::optional<Diagnostic> check_libraries(const spec::OpSpec& op, const Record& record,
                                          const Evidence& earlier,
                                          const fs::path& evidence_folder) {
  if (record.loaded.libraries.empty()) return std::nullopt;
  const fs::path folder = sources_folder(op);
  // An installer writes poolcheck's library and its sources in any order.
  if (record.stamp.subject.kernel == "builtin" && lies_in(install_root() / "share", folder)) {
    return std::nullopt;
  }
  const fs::path library = newest_library(op, record);
  // The cases then failed to load it, and say so.
  if (std::error_code absent; !fs::exists(library, absent)) return std::nullopt;
  const std::string shown = library.filename();
  std::optional<Diagnostic> doubt;
  for (const std::string& name : compiled_sources(op, evidence_folder)) {
    const bool no_effect = edited_without_effect(name, record, earlier);
    // A file that is moved into place keeps its old time of writing.
    if (written_at(folder / name) > written_at(library) ||
        (no_effect && changed_at(folder / name) > changed_at(library))) {
      return Diagnostic{Severity::error,
                        "library-outdated",
                        op.location,
                        op.name,
                        fmt::format("not recorded: {} changed after {} was built", name, shown),
                        "build the library, then record again. If that file is no part of it, take "
                        "it out of `check.sources`"};
    }
    if (no_effect) {
      doubt = {
          Severity::warning,
          "library-unchanged",
          op.location,
          op.name,
          fmt::format("{} changed since the last record, but {} has the same bytes", name, shown),
          "unless the edit leaves the machine code as it was, build the library and record again"};
    }
  }
  return doubt;
}

}  // namespace poolcheck::evidence
