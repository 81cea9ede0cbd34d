#include "evidence/namesakes.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <sstream>

#include "base/files.hpp"
#include "evidence/file_names.hpp"

namespace poolcheck::evidence {
namespace {

namespace fs = std::filesystem;

/// Where one language's loader looks, and the names that it may ask for.
class Search {
 public:
  explicit Search(bool python) : python_(python) {}

  void look_in(const fs::path& folder) { folders_.insert(folder); }
  void ask_for(const std::string& name) { wanted_.insert(name); }

  /// `name` leads from `base` to a file that was loaded.
  void add(const fs::path& base, const fs::path& name) {
    const fs::path file = (base / name).lexically_normal();
    look_in(file.parent_path());
    if (file.filename() == "__init__.py") look_in(file.parent_path().parent_path());
    for (const fs::path& part : name) ask_for(python_ ? part.stem() : part);
    std::error_code absent;
    if (fs::is_regular_file(file, absent)) ask_for_words_in(read_file(file));
  }

  void find(std::set<fs::path>& found) const {
    for (const fs::path& folder : folders_) find_in(folder, /*depth=*/0, found);
  }

 private:
  /// Every word of a line that imports or includes. A word too many costs only a new record.
  void ask_for_words_in(const std::string& text) {
    const auto parts_words = [&](unsigned char byte) {
      const bool in_file_name = byte == '.' || byte == '-' || byte == '+';
      return std::isalnum(byte) == 0 && byte != '_' && byte < 0x80 && (python_ || !in_file_name);
    };
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      if (line.find(python_ ? "import" : "include") == std::string::npos) continue;
      std::ranges::replace_if(line, parts_words, ' ');
      std::istringstream words(line);
      for (std::string word; words >> word;) ask_for(word);
    }
  }

  void find_in(const fs::path& folder, int depth, std::set<fs::path>& found) const {
    // A link may lead back to its own folder.
    constexpr int kDeepest = 6;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const fs::path name = entry.path().filename();
      if (entry.is_directory(error)) {
        if (depth < kDeepest && wanted_.contains(name)) find_in(entry, depth + 1, found);
      } else if (is_wanted(name, depth)) {
        found.insert(entry);
      }
    }
  }

  [[nodiscard]] bool is_wanted(const fs::path& name, int depth) const {
    // A word without a dot is no header, but may well be a program that was built there.
    if (!python_) return name.has_extension() && wanted_.contains(name);
    return name == "__init__.py" ? depth > 0 || wanted_.contains("__init__")
                                 : name.extension() == ".py" && wanted_.contains(name.stem());
  }

  bool python_;
  std::set<fs::path> folders_;
  std::set<std::string> wanted_;
};

}  // namespace

std::set<std::string> find_namesakes(const spec::OpSpec& op, const Stamp& stamp,
                                     const Loaded& loaded) {
  const fs::path base = spec_folder(op);
  Search modules(/*python=*/true);
  Search headers(/*python=*/false);
  const auto add = [&](const fs::path& name) {
    if (!is_library(name)) (name.extension() == ".py" ? modules : headers).add(base, name);
  };
  // A prebuilt kernel loads none of its sources.
  const bool prebuilt =
      !names_a_file(stamp.subject.kernel) || is_library(file_of(stamp.subject.kernel));
  for (const fs::path name : std::views::keys(stamp.sources)) {
    if (!prebuilt || name.extension() == ".py") add(name);
  }
  for (const auto& [name, file] : loaded.files) {
    if (file.outside.empty()) {
      add(name);
    } else if (const fs::path path = name; path.extension() == ".py") {
      modules.ask_for(path.filename() == "__init__.py" ? path.parent_path().filename()
                                                       : path.stem());
    } else {
      headers.ask_for(path.filename());
    }
  }
  for (const std::string& package : std::views::keys(loaded.packages)) modules.ask_for(package);
  for (const fs::path& folder : op.check.build.include) headers.look_in(folder);

  std::set<fs::path> found;
  modules.find(found);
  headers.find(found);
  std::set<std::string> names;
  for (const fs::path& file : found) {
    const std::string name = name_from(base, file);
    if (!stamp.sources.contains(name) && !loaded.files.contains(name)) names.insert(name);
  }
  return names;
}

}  // namespace poolcheck::evidence
