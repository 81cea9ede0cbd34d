#pragma once

#include <filesystem>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/plan.hpp"

namespace poolcheck::cli {

struct RooflineOptions {
  run::SpecOptions specs;
  run::CaseFilter filter;
  OutputOptions output;
  std::filesystem::path profile;  ///< A shipped profile, or saved JSON; empty for none.
};

Flags flags_of(RooflineOptions& options);

ExitStatus roofline(const RooflineOptions& options);

}  // namespace poolcheck::cli
