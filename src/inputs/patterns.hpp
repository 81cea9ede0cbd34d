#pragma once

#include "inputs/fills.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::inputs {

/// Repeats `values` along the flat tensor `target`, converted to its dtype.
template <class T>
void repeat_into(const at::Tensor& target, std::vector<T> values);

/// Scales each further repeat of `period` normal values by a factor of its own. Else the greatest
/// value of a long row would always lie in its first repeat, and a kernel could skip the others.
void vary_repeats(const at::Tensor& flat, std::int64_t period, const Run& run);

/// Turns normal values into those of a fill that depends on the axes: `scales`, `tails`, `sparse`,
/// `masked`, `outlier`.
void apply_pattern(const at::Tensor& tensor, const Run& run);

}  // namespace poolcheck::inputs
