#pragma once

#include <cstdint>
#include <vector>

#include "inputs/fills.hpp"

namespace poolcheck::inputs {

/// Whether the domain holds whole numbers that `draw_positions` draws, for an input of this dtype.
bool holds_positions(const spec::ValueDomain& domain, Dtype dtype);

/// `run.length` values of `run.domain`, in whole rows of `row_length`. The fill picks the pattern:
///
/// | Fill     | Indices                 | Offsets                  | A permutation |
/// |----------|-------------------------|--------------------------|---------------|
/// | `ties`   | A few, each often       | With empty segments      | Random        |
/// | `lowest` | The sentinel, or else 0 | All in the last segment  | Reversed      |
/// | `ones`   | All the same            | All in the first segment | The identity  |
/// | `large`  | The last few            | Segments of equal length | Random        |
/// | `wide`   | The whole range         | Any                      | Random        |
/// | others   | The whole range         | No empty segment         | Random        |
std::vector<std::int64_t> draw_positions(const Run& run, std::int64_t row_length);

}  // namespace poolcheck::inputs
