#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace poolcheck {

enum class KernelKind : std::uint8_t {
  builtin,
  torch,          ///< The reference, run eagerly in the case's dtype.
  torch_compile,  ///< The same through torch.compile.
  cuda,
  cpp,
  library,
  python,
  unknown,  ///< A file of no kind above.
};

/// A kernel, a reference or an input function, as a flag or a spec names it.
struct KernelName {
  KernelKind kind = KernelKind::builtin;
  std::filesystem::path file;
  std::string symbol;  ///< Empty for the default.

  [[nodiscard]] bool is_file() const { return !file.empty(); }
  /// Whether its code is loaded into the worker's own process.
  [[nodiscard]] bool is_native_file() const {
    return kind == KernelKind::cuda || kind == KernelKind::cpp || kind == KernelKind::library;
  }
  bool operator==(const KernelName&) const = default;
};

/// `builtin`, `torch`, `torch.compile` or FILE[:symbol]. The file need not exist.
KernelName parse_kernel(const std::string& text);
std::string to_string(const KernelName& name);

}  // namespace poolcheck
