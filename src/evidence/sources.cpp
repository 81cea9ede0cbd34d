#include "evidence/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// What editors, compilers, Python and poolcheck leave in a folder, and a fresh clone lacks.
bool is_litter(const std::string& name) {
  constexpr std::array kEndings{"~",     ".o",   ".a",   ".so",           ".pyc",
                                ".orig", ".rej", ".tmp", ".evidence.json"};
  return name.starts_with('.') || name == "__pycache__" || name == "poolcheck-failures" ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

/// Whatever `#if` surrounds them: the gate cannot know how the kernel was compiled.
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

/// The files that importing `a.b` from `folder` may run. Gives the folder of `a.b` itself.
fs::path add_module(fs::path folder, const std::string& dotted, Paths& found) {
  std::istringstream parts(dotted);
  for (std::string part; std::getline(parts, part, '.');) {
    found.push_back(folder / (part + ".py"));
    folder /= part;
    found.push_back(folder / "__init__.py");
  }
  return folder;
}

/// The words of the next line, or of the next lines where an import goes on.
std::vector<std::string> next_statement(std::istream& text) {
  std::vector<std::string> words;
  bool in_brackets = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(std::min(line.find('#'), line.size()));
    in_brackets =
        (in_brackets || line.find('(') != std::string::npos) && line.find(')') == std::string::npos;
    const bool goes_on = in_brackets || line.find('\\') != std::string::npos;
    std::ranges::replace_if(
        line, [](char byte) { return std::string_view(",;()\\").find(byte) != std::string::npos; },
        ' ');
    std::istringstream pieces(line);
    for (std::string word; pieces >> word;) words.push_back(word);
    if (!goes_on || words.empty() || (words[0] != "from" && words[0] != "import")) break;
  }
  return words;
}

/// `search_path` is the folder of the file that Python was given.
Paths imported_by(const fs::path& file, const fs::path& search_path) {
  Paths found;
  std::istringstream text(read_file(file));
  while (text) {
    const std::vector<std::string> words = next_statement(text);
    if (words.size() < 2 || (words[0] != "from" && words[0] != "import")) continue;
    fs::path folder = search_path;
    std::size_t first_name = 1;
    if (words[0] == "from") {
      const std::size_t dots = std::min(words[1].find_first_not_of('.'), words[1].size());
      if (dots > 0) folder = file;
      for (std::size_t up = 0; up < dots; ++up) folder = folder.parent_path();
      folder = add_module(folder, words[1].substr(dots), found);
      first_name = 3;
    }
    for (std::size_t i = first_name; i < words.size(); ++i) {
      if (words[i - 1] != "as") add_module(folder, words[i], found);
    }
  }
  return found;
}

void add_with_dependencies(const fs::path& start, std::set<fs::path>& files) {
  for (Paths waiting{start}; !waiting.empty();) {
    const fs::path file = waiting.back().lexically_normal();
    waiting.pop_back();
    if (!files.insert(file).second || file.extension() == ".so") continue;
    for (const fs::path& next :
         file.extension() == ".py" ? imported_by(file, start.parent_path()) : included_by(file)) {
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
    if (is_litter(entry->path().filename()) || std::ranges::any_of(ignored, is_entry)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.insert(*entry);
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace

std::set<fs::path> source_files(const Paths& roots, const Paths& ignored) {
  std::set<fs::path> files;
  try {
    for (const fs::path& root : roots) {
      for (const fs::path& file :
           fs::is_directory(root) ? files_under(root, ignored) : Paths{root}) {
        add_with_dependencies(fs::absolute(file), files);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(
        fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
  return files;
}

}  // namespace poolcheck::evidence
