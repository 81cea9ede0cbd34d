#pragma once

#include <string>
#include <vector>

#include "run/kernel_options.hpp"

namespace poolcheck::cli {

/// A command line in the making, for the user to paste.
class CommandLine {
 public:
  /// Starts with the program as the user called it.
  explicit CommandLine(const std::string& command);

  CommandLine& path(const std::filesystem::path& path);
  CommandLine& flag(const std::string& name, bool given);
  /// Left out if the value is the default.
  CommandLine& option(const std::string& name, const std::string& value,
                      const std::string& default_value = "");
  CommandLine& options(const std::string& name, const std::vector<std::string>& values);
  /// How the specs are read; not which.
  CommandLine& spec_options(const run::SpecOptions& options);
  /// Of several kernels, only the one with this index.
  CommandLine& kernel_options(const run::KernelOptions& options, std::size_t kernel = 0);

  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::string> words_;
};

}  // namespace poolcheck::cli
