// --sweep NAME=VALUES: one call for each value of a param or a size.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "run/custom_call.hpp"

namespace poolcheck::run {

struct Sweep {
  /// Params, shape symbols, or axes written INPUT.AXIS. All take each value together.
  std::vector<std::string> names;
  std::vector<Literal> values;
};

/// VALUES is `A,B,C`, `FIRST:LAST`, `FIRST:LAST:STEP` or `FIRST:LAST:xFACTOR`. Throws UsageError.
Sweep parse_sweep(const std::string& text);

/// For each dtype, a task for each value. The rest of the call is as `custom_cases` gives it.
/// Throws UsageError.
std::vector<Task> sweep_tasks(const spec::OpSpec& op, const std::string& text,
                              const CustomCall& custom, const CaseFilter& filter,
                              std::uint64_t seed);

/// The value of `--sweep` that runs this point alone.
std::string sweep_argument(const report::SweepPoint& point);

}  // namespace poolcheck::run
