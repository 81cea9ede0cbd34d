#include "support/support.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "base/files.hpp"

namespace poolcheck::test {

namespace fs = std::filesystem;

// Tests run side by side, so each has one worker unless it asks for more.
const int kOneWorker = setenv("POOLCHECK_JOBS", "1", /*replace=*/0);

fs::path source_dir() { return POOLCHECK_SOURCE_DIR; }

fs::path build_dir() { return install_root(); }

fs::path tileops_dir() {
  const char* folder = std::getenv("POOLCHECK_TILEOPS");
  if (folder == nullptr) SKIP("POOLCHECK_TILEOPS is not set");
  return folder;
}

void require_gpu() {
  if (!fs::exists("/dev/nvidiactl")) SKIP("this machine has no NVIDIA GPU");
}

std::string poolcheck_program() {
  setenv("POOLCHECK_PYTHON", POOLCHECK_PYTHON, /*replace=*/0);
  return build_dir() / "bin" / "poolcheck";
}

ProgramResult run_poolcheck(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), poolcheck_program());
  return run_program(arguments);
}

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "poolcheck-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view content) const {
  write_file_atomically(path_ / name, content);
  return path_ / name;
}

}  // namespace poolcheck::test
