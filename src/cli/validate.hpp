#pragma once

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/specs.hpp"

namespace poolcheck::cli {

struct ValidateOptions {
  run::SpecOptions specs;
  OutputOptions output;
  bool reference = false;
  bool strict = false;
};

Flags flags_of(ValidateOptions& options);

ExitStatus validate(const ValidateOptions& options);

}  // namespace poolcheck::cli
