// Each launch of a call by itself.
#pragma once

#include <string>
#include <vector>

#include "cost/readings.hpp"

namespace poolcheck::cost {

/// The counts of each launch of `cost.time`'s timeline. They were read in other calls, so the n-th
/// launch of a name gets the n-th counts of that name; it gets none if the calls differed.
std::vector<LaunchCounts> counts_along_timeline(const Cost& cost);

/// A kernel's symbol as its source spells it, without its parameters and namespaces.
std::string readable_name(const std::string& symbol);

}  // namespace poolcheck::cost
