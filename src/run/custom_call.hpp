#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "run/plan.hpp"

namespace poolcheck::run {

/// --shape and --param, each as NAME=VALUE.
struct CustomCall {
  std::vector<std::string> shapes;
  std::vector<std::string> params;

  [[nodiscard]] bool given() const { return !shapes.empty() || !params.empty(); }
};

/// The call, once for each dtype that the filter names, else for one. It starts from the workload
/// that the filter names; with no shape given, from the first; else from the params' defaults.
/// In a workload, the sizes that the rules tie to a given shape follow it. Throws UsageError.
std::vector<cases::Case> custom_cases(const spec::OpSpec& op, const CustomCall& custom,
                                      const CaseFilter& filter, std::uint64_t seed);

}  // namespace poolcheck::run
