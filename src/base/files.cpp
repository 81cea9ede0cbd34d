#include "base/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/errors.hpp"

namespace poolcheck {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path)) {
    throw UsageError(
        fmt::format("cannot read {}: {}", path.string(), std::strerror(file ? EISDIR : errno)));
  }
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(fs::absolute(path).parent_path(), error);
  const fs::path draft = fmt::format("{}.{}.tmp", path.string(), gettid());
  if (!error) {
    std::ofstream file(draft, std::ios::binary);
    file << content;
    file.close();
    if (!file) error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(draft, path, error);
  if (error) {
    const std::string cause = error.message();
    fs::remove(draft, error);
    throw UsageError(fmt::format("cannot write {}: {}", path.string(), cause));
  }
}

void write_new_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  const bool taken =
      fs::exists(path, error) &&
      !(fs::is_regular_file(path) && (fs::is_empty(path) || read_file(path) == content));
  if (taken) {
    throw UsageError(fmt::format("{} exists, and is left as it is; remove it or give another name",
                                 path.string()));
  }
  write_file_atomically(path, content);
}

fs::path cache_dir() {
  if (const char* own = std::getenv("POOLCHECK_CACHE")) return own;
  if (const char* shared = std::getenv("XDG_CACHE_HOME")) return fs::path(shared) / "poolcheck";
  if (const char* home = std::getenv("HOME")) return fs::path(home) / ".cache" / "poolcheck";
  throw Unavailable("no folder for the kernel cache: set POOLCHECK_CACHE or HOME");
}

fs::path install_root() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string fingerprint(std::string_view content) {
  // FNV-1a. std::hash may differ between builds, and evidence outlives a build.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : content) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace poolcheck
