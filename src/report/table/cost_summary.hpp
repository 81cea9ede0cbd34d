#pragma once

#include <vector>

#include "report/summary.hpp"

namespace poolcheck::report {

/// A run's speed in a few figures. Each is a mean over cases of one kernel and one limit.
std::vector<Headline> cost_headlines(const Report& report);

}  // namespace poolcheck::report
