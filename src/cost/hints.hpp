#pragma once

#include <string>

#include "cost/assess.hpp"

namespace poolcheck::cost {

/// One line on how the readings differ from the prediction and on what they show of a slow
/// kernel. Empty if there is nothing to say.
std::string explain(const Expected& expected, const Cost& cost, const Assessment& assessment,
                    const Ceilings& ceilings);

}  // namespace poolcheck::cost
