#include "cli/rerun.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "run/arguments.hpp"

namespace poolcheck::cli {

CommandLine::CommandLine(const std::string& command) : words_{program_invocation_name, command} {}

CommandLine& CommandLine::path(const std::filesystem::path& path) {
  words_.push_back(path.string().starts_with('-') ? "." / path : path);
  return *this;
}

CommandLine& CommandLine::flag(const std::string& name, bool given) {
  if (given) words_.push_back(name);
  return *this;
}

CommandLine& CommandLine::option(const std::string& name, const std::string& value,
                                 const std::string& default_value) {
  if (value == default_value) return *this;
  if (value.starts_with('-')) {
    words_.push_back(name + "=" + value);
  } else {
    words_.insert(words_.end(), {name, value});
  }
  return *this;
}

CommandLine& CommandLine::options(const std::string& name, const std::vector<std::string>& values) {
  for (const std::string& value : values) option(name, value);
  return *this;
}

CommandLine& CommandLine::spec_options(const run::SpecOptions& options) {
  flag("--bind-shape-symbols", options.bind_shape_symbols);
  return this->options("--ignore", options.ignored_codes);
}

CommandLine& CommandLine::kernel_options(const run::KernelOptions& options, std::size_t kernel) {
  const run::KernelOptions defaults;
  return option("--kernel", options.kernels.empty() ? "" : options.kernels.at(kernel))
      .option("--reference", options.reference)
      .option("--precision", options.precision)
      .flag("--backward", options.backward)
      .option("--device", options.device, defaults.device)
      .option("--timeout", fmt::to_string(options.timeout), fmt::to_string(defaults.timeout));
}

std::string CommandLine::text() const { return run::shell_join(words_); }

}  // namespace poolcheck::cli
