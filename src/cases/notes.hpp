#pragma once

#include <vector>

#include "spec/model.hpp"

namespace poolcheck::cases {

/// What every report must say of how far an op's cases reach: a note for each waiver, and a warning
/// for each integer input whose legal values are not known.
std::vector<Diagnostic> notes(const spec::OpSpec& op);

}  // namespace poolcheck::cases
