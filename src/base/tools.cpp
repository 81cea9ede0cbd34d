#include "base/tools.hpp"

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>

#include "base/errors.hpp"
#include "base/program.hpp"

namespace poolcheck {
namespace {

std::optional<std::string> named_by(const char* variable) {
  const char* chosen = std::getenv(variable);
  return chosen == nullptr || *chosen == '\0' ? std::nullopt : std::optional<std::string>(chosen);
}

/// A program and its flags, as in `CXX="ccache g++ -O1"`, unless the whole text names a file.
std::vector<std::string> command_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.empty() || std::filesystem::exists(text)) return {text};
  return words;
}

/// Without importing it, which takes a second or more.
bool has_torch(const std::string& python) try {
  const char* script = "import importlib.util as u, sys; sys.exit(not u.find_spec('torch'))";
  return run_program({python, "-c", script}).status == 0;
} catch (const Unavailable&) {
  return false;
}

}  // namespace

std::vector<std::string> cpp_command() { return command_of(named_by("CXX").value_or("c++")); }

std::vector<std::string> cuda_command() {
  return command_of(
      named_by("CUDACXX").value_or(std::filesystem::exists(BUILD_NVCC) ? BUILD_NVCC : "nvcc"));
}

std::string cpp_compiler() { return cpp_command().front(); }

std::string cuda_compiler() { return cuda_command().front(); }

std::string python_program() {
  if (const auto chosen = named_by("POOLCHECK_PYTHON")) return *chosen;
  return !std::filesystem::exists(BUILD_PYTHON) || has_torch("python3") ? "python3" : BUILD_PYTHON;
}

}  // namespace poolcheck
