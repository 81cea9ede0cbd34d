#include "base/kernel_name.hpp"

#include <unistd.h>

#include <array>
#include <string_view>
#include <utility>

namespace poolcheck {
namespace {

using Spelling = std::pair<std::string_view, KernelKind>;

constexpr auto kNames = std::to_array<Spelling>({{"builtin", KernelKind::builtin},
                                                 {"torch", KernelKind::torch},
                                                 {"torch.compile", KernelKind::torch_compile}});

constexpr auto kExtensions = std::to_array<Spelling>({{".cu", KernelKind::cuda},
                                                      {".cpp", KernelKind::cpp},
                                                      {".cc", KernelKind::cpp},
                                                      {".cxx", KernelKind::cpp},
                                                      {".so", KernelKind::library},
                                                      {".py", KernelKind::python}});

KernelKind kind_of(const std::filesystem::path& file) {
  for (const auto& [extension, kind] : kExtensions) {
    if (file.extension() == extension) return kind;
  }
  const bool has_version = file.filename().string().find(".so.") != std::string::npos;
  return has_version ? KernelKind::library : KernelKind::unknown;
}

}  // namespace

KernelName parse_kernel(const std::string& text) {
  for (const auto& [name, kind] : kNames) {
    if (text == name) return {kind};
  }
  const std::size_t colon = text.rfind(':');
  // A colon may also be part of a folder's name, or of the file's.
  const bool has_symbol = colon != std::string::npos &&
                          text.find('/', colon) == std::string::npos &&
                          access(text.c_str(), F_OK) != 0;
  const std::filesystem::path file = has_symbol ? text.substr(0, colon) : text;
  return {kind_of(file), file, has_symbol ? text.substr(colon + 1) : ""};
}

std::string to_string(const KernelName& name) {
  for (const auto& [text, kind] : kNames) {
    if (name.kind == kind) return std::string(text);
  }
  return name.file.string() + (name.symbol.empty() ? "" : ":" + name.symbol);
}

}  // namespace poolcheck
