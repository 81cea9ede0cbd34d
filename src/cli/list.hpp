#pragma once

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "run/specs.hpp"

namespace poolcheck::cli {

struct ListOptions {
  run::SpecOptions specs;
  std::string format = "text";  ///< Or `json`.
  bool cases = false;
  bool coverage = false;
};

Flags flags_of(ListOptions& options);

ExitStatus list(const ListOptions& options);

}  // namespace poolcheck::cli
