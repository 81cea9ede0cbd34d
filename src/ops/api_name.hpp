#pragma once

#include <string>
#include <string_view>

namespace poolcheck::ops {

/// The dispatcher's name for a Python name: `torch.linalg.vector_norm` gives `linalg_vector_norm`.
/// Empty if the name is not PyTorch's or poolcheck's.
std::string aten_name(std::string_view ref_api);

/// The number of trailing axes that a pooling op of ATen's works on; 0 for any other op.
int pooled_axes(std::string_view name);

}  // namespace poolcheck::ops
