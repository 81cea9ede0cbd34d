#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cases/solver/place.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

/// What a param's name says of it, by PyTorch's and ONNX's conventions. A hint only proposes
/// values: the spec decides which are legal.
enum class Role : std::uint8_t {
  other,
  axis,        ///< Names axes of the first input.
  ceil_mode,   ///< Keeps a last window that overhangs.
  multiplier,  ///< Scales an input, in the inputs' own kind of number.
  left_alone,  ///< Changes what the call means, so only the workloads' value is used.
  // These have an item for each of the input's last axes.
  window,
  stride,
  padding,
  both_pads,  ///< All the begins, then all the ends.
  dilation,
  output_size,
  scale,
};

Role role_of(std::string_view param);
inline bool is_per_axis(Role role) { return role >= Role::window; }

/// Values that matter for a param of this name, the most telling first.
std::vector<Literal> hinted_values(std::string_view param);

/// Values of the param's type that are worth trying, without repeats: its default, those of the
/// workloads, those that its name hints at, and those that its type or the rules list.
std::vector<Literal> likely_values(const spec::OpSpec& op, const spec::ParamSpec& param);

}  // namespace poolcheck::cases
