#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/kernel_options.hpp"

namespace poolcheck::cli {

struct ReplayOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> ids;  ///< --case.
  run::SpecOptions specs;        ///< Its `ops` are not used: the cases name them.
  run::KernelOptions kernel;
  OutputOptions output;
};

Flags flags_of(ReplayOptions& options);

ExitStatus replay(const ReplayOptions& options);

}  // namespace poolcheck::cli
