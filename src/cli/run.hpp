#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "run/custom_call.hpp"
#include "run/worker_pool.hpp"

namespace poolcheck::cli {

struct RunOptions {
  run::SpecOptions specs;
  run::CaseFilter filter;
  run::CustomCall custom;
  run::KernelOptions kernel;
  OutputOptions output;
  std::string cases;  ///< `declared`, `generated` or `all`; empty leaves it to the filter.
  bool thorough = false;
  std::uint64_t seed = 0;
  std::string measure = "all";
  bool require_counters = false;
  bool strict = false;
  std::string shard;  ///< K/N, or empty.
  std::filesystem::path record;
  std::filesystem::path failures = "poolcheck-failures";
  bool no_shrink = false;
};

Flags flags_of(RunOptions& options);

ExitStatus run(const RunOptions& options);

}  // namespace poolcheck::cli
