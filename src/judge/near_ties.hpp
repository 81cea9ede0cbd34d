#pragma once

#include <optional>

#include "judge/answer.hpp"
#include "judge/emulation.hpp"

namespace poolcheck::judge {

/// For a result that holds the indices that a step sorted or picked, or the first of them: an index
/// is right too where its value is within the errors of the one that the reference chose. Fills in
/// `also_right` and `reorder`. Nothing for any other result.
std::optional<Answer> near_ties(const Recording& recording, double reach, std::size_t result);

}  // namespace poolcheck::judge
