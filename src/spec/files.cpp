#include "spec/files.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "base/errors.hpp"
#include "spec/yaml.hpp"

namespace poolcheck::spec {
namespace {

namespace fs = std::filesystem;

bool is_yaml(const fs::path& path) {
  const fs::path extension = path.extension();
  return strcasecmp(extension.c_str(), ".yaml") == 0 || strcasecmp(extension.c_str(), ".yml") == 0;
}

/// Of a hidden folder, only its own files are listed: it may be a repository or an environment.
void list_folder(const fs::path& folder, bool in_hidden, std::set<fs::path>& visited,
                 SpecFiles& files) {
  if (!in_hidden && !visited.insert(fs::canonical(folder)).second) return;
  const auto options =
      in_hidden ? fs::directory_options::skip_permission_denied : fs::directory_options::none;
  std::vector<fs::path> paths(fs::directory_iterator(folder, options), fs::directory_iterator{});
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    const bool hidden = in_hidden || path.filename().string().starts_with('.');
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable)) {
      if (!in_hidden) list_folder(path, hidden, visited, files);
    } else if (is_yaml(path)) {
      (hidden ? files.hidden : files.found).push_back(path);
    } else if (unreadable && !hidden && !path.has_extension()) {
      // It may be a link to a folder of specs that has moved.
      throw fs::filesystem_error("", path, unreadable);
    }
  }
}

}  // namespace

SpecFiles spec_files(const fs::path& path) {
  SpecFiles files;
  try {
    if (!fs::is_directory(path)) return {.found = {path}};
    std::set<fs::path> visited;
    list_folder(path, false, visited, files);
  } catch (const fs::filesystem_error& error) {
    throw UsageError(
        fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
  if (files.found.empty())
    throw UsageError(fmt::format("there is no .yaml or .yml file in {}", path.string()));
  return files;
}

std::string read_up_to_limit(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::string block(std::size_t{1} << 16, '\0');
  while (file && bytes.size() <= yaml::kMaxFileBytes) {
    bytes.append(block, 0, file.read(block.data(), std::ssize(block)).gcount());
  }
  if (!file && !file.eof())
    throw UsageError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return bytes;
}

fs::path normalized(const fs::path& path) {
  fs::path result;
  for (const fs::path& part : fs::absolute(path)) {
    std::error_code unreadable;
    if (part == ".." && fs::is_symlink(result, unreadable) && fs::exists(result, unreadable))
      result = fs::canonical(result, unreadable);
    if (part == "..") {
      result = result.parent_path();
    } else if (part != "." && !part.empty()) {
      result /= part;
    }
  }
  return result;
}

}  // namespace poolcheck::spec
