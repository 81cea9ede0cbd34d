#pragma once

#include <string>
#include <string_view>

#include "base/params.hpp"

namespace poolcheck::ref {

/// The dispatcher's name for a Python name: `torch.linalg.vector_norm` gives `linalg_vector_norm`.
/// Empty if the name is not PyTorch's or poolcheck's.
std::string aten_name(std::string_view ref_api);

/// Whether the op divides its first input by its second.
bool is_division(std::string_view name);

/// Whether the op only chooses, moves or re-signs values, or rounds them to whole numbers.
bool is_selection(std::string_view name, const Params& params);

/// The number of trailing axes that a pooling op works on; 0 for any other op.
int pooled_axes(std::string_view name);

}  // namespace poolcheck::ref
