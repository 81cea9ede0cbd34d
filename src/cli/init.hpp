#pragma once

#include <filesystem>
#include <string>

#include "base/errors.hpp"
#include "cli/flags.hpp"
#include "cli/init_from.hpp"
#include "run/specs.hpp"

namespace poolcheck::cli {

struct InitOptions {
  run::SpecOptions specs;
  std::string lang;            ///< With one op: `cuda`, `triton`, `cpp` or `python`.
  std::string ref_api;         ///< Instead: the op to draft a spec for.
  FromOptions from;            ///< Instead: the file to draft a spec from.
  std::filesystem::path file;  ///< Empty for a name made from the op's.
};

Flags flags_of(InitOptions& options);

/// Writes a starter kernel or a draft spec. It never overwrites a file.
ExitStatus init(const InitOptions& options);

}  // namespace poolcheck::cli
