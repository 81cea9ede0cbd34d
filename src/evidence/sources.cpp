#include "evidence/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "evidence/file_names.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// What editors, compilers, Python and poolcheck leave in a folder, and a fresh clone lacks.
bool is_by_product(const std::string& name) {
  constexpr std::array kEndings{"~",     ".o",   ".a",   ".so",           ".pyc",
                                ".orig", ".rej", ".tmp", ".evidence.json"};
  return name.starts_with('.') || name == "__pycache__" || name == "poolcheck-failures" ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

/// Whatever `#if` surrounds them: poolcheck does not see how a library is compiled.
Paths included_by(const fs::path& file) {
  Paths found;
  std::istringstream text(read_file(file));
  for (std::string line; std::getline(text, line);) {
    const std::size_t open = line.find('"');
    if (open == std::string::npos) continue;
    std::string directive = line.substr(0, open);
    std::erase_if(directive, [](char byte) { return byte == ' ' || byte == '\t'; });
    const fs::path name = line.substr(open + 1, line.find('"', open + 1) - open - 1);
    // Not `==`, since a byte order mark may lead the first line.
    if (directive.ends_with("#include") && name.is_relative()) {
      found.push_back(file.parent_path() / name);
    }
  }
  return found;
}

void add_with_includes(const fs::path& folder, const fs::path& start,
                       std::set<std::string>& names) {
  for (Paths waiting{start}; !waiting.empty();) {
    const std::string name = name_from(folder, waiting.back());
    const fs::path file = folder / name;
    waiting.pop_back();
    if (!names.insert(name).second || is_library(file)) continue;
    for (const fs::path& next : included_by(file)) {
      std::error_code absent;
      if (fs::is_regular_file(next, absent)) waiting.push_back(next);
    }
  }
}

Paths files_under(const fs::path& folder, const Paths& ignored) {
  std::set<fs::path> files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    std::error_code absent;
    const auto is_entry = [&](const fs::path& path) {
      return fs::equivalent(*entry, path, absent);
    };
    if (is_by_product(entry->path().filename()) || std::ranges::any_of(ignored, is_entry)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.insert(*entry);
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace

std::set<std::string> source_files(const fs::path& folder, const Paths& roots,
                                   const Paths& ignored) {
  std::set<std::string> names;
  try {
    for (const fs::path& root : roots) {
      for (const fs::path& file :
           fs::is_directory(root) ? files_under(root, ignored) : Paths{root}) {
        add_with_includes(folder, file, names);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(
        fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
  return names;
}

}  // namespace poolcheck::evidence
