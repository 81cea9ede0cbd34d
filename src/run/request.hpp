#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "run/custom_call.hpp"
#include "run/kernel_options.hpp"

namespace poolcheck::run {

enum class CaseSet : std::uint8_t { declared, generated, all };

/// What `poolcheck run` is asked to do.
struct Request {
  static constexpr const char* kDefaultFailures = "poolcheck-failures";

  SpecOptions specs;
  CaseFilter filter;
  CustomCall custom;
  std::string sweep;  ///< NAME=VALUES, or empty.
  KernelOptions kernel;
  std::optional<CaseSet> cases;  ///< Empty leaves it to the filter.
  bool thorough = false;
  std::uint64_t seed = 0;
  cost::Level level = cost::Level::all;
  bool require_counters = false;
  bool strict = false;
  std::optional<report::Shard> shard;
  std::filesystem::path record;
  bool changed = false;
  std::filesystem::path failures = kDefaultFailures;
  bool no_shrink = false;
  bool phase_times = false;

  /// Whether the flags describe the calls, in place of the spec's cases.
  [[nodiscard]] bool has_own_calls() const { return custom.given() || !sweep.empty(); }
};

/// Throws UsageError for flags that do not go together.
void refuse_conflicts(const Request& request);

/// The jobs of one kernel, which is empty for each spec's own. Ops with no case to run are left
/// out. Notes on what is left out, and the shard's plan, go into the report.
std::vector<Job> plan_jobs(const Request& request, const Specs& specs, const std::string& kernel,
                           report::Report& report);

}  // namespace poolcheck::run
