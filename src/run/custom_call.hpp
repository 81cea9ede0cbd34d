#pragma once

#include <cstdint>
#include <set>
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

/// A workload's call after --shape, in which the sizes that the rules tie to the given shapes
/// follow them. It stays as it is, to be rejected, if a given shape or a param of its own would
/// change.
Call with_tied_sizes(const spec::OpSpec& op, const Call& call, const std::set<std::string>& given,
                     const CustomCall& custom);

/// The call, once for each dtype that the filter names, else for one. It starts from the workload
/// that the filter names; with no shape given, from the first; else from the params' defaults.
/// In a workload, the sizes that the rules tie to a given shape follow it. Throws UsageError.
std::vector<cases::Case> custom_cases(const spec::OpSpec& op, const CustomCall& custom,
                                      const CaseFilter& filter, std::uint64_t seed);

}  // namespace poolcheck::run
