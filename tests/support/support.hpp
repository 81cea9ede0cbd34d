#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/program.hpp"

namespace poolcheck::test {

std::filesystem::path source_dir();
std::filesystem::path build_dir();

/// $POOLCHECK_TILEOPS, a folder with manifest/, history/ and expected/. Skips the test without it.
std::filesystem::path tileops_dir();

/// Skips the test unless this machine has an NVIDIA GPU. Tag such a test [gpu].
void require_gpu();

/// The real program's path. From now on it is given the build's Python for .py kernels.
std::string poolcheck_program();
/// Runs it.
ProgramResult run_poolcheck(std::vector<std::string> arguments);

/// A new folder, removed with its content when the test ends.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes a file here and gives its path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace poolcheck::test
