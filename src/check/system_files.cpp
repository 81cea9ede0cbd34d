#include "check/system_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/tools.hpp"

namespace poolcheck::check {
namespace {

namespace fs = std::filesystem;

fs::path real(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

/// The folder above the program's `bin`, or nothing if there is no such program.
fs::path prefix_of(const fs::path& program) {
  if (program.has_parent_path()) return real(program).parent_path().parent_path();
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable == nullptr ? "" : variable);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path found = fs::path(folder) / program;
    if (!folder.empty() && access(found.c_str(), X_OK) == 0) return prefix_of(found);
  }
  return {};
}

/// Each ends with a slash. Not all of /usr: containers keep projects in /usr/src.
std::vector<std::string> system_folders() {
  std::vector<std::string> folders{"/dev/", "/etc/", "/proc/", "/sys/"};
  for (const fs::path& prefix :
       {fs::path("/"), fs::path("/usr"), fs::path("/usr/local"), prefix_of(cuda_compiler())}) {
    for (const char* name : {"bin", "include", "lib", "lib64", "nvvm", "share", "targets"}) {
      if (!prefix.empty()) folders.push_back(real(prefix / name).string() + "/");
    }
  }
  for (const char* name : {"include/dlpack", "include/poolcheck"}) {
    folders.push_back(real(install_root() / name).string() + "/");
  }
  return folders;
}

}  // namespace

bool is_system_file(const fs::path& file) {
  static const std::vector<std::string> folders = system_folders();
  const std::string path = real(file);
  return std::ranges::any_of(folders, [&](const auto& folder) { return path.starts_with(folder); });
}

}  // namespace poolcheck::check
