#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "author/draft/sketch.hpp"

namespace poolcheck::author {

/// The sizes of a pooling op or a convolution, which two trial calls could not show.
struct WindowText {
  /// Names and their expressions. Both the rules and the roofline need them.
  std::vector<std::pair<std::string, std::string>> definitions;
  std::vector<std::string> conditions;
  std::string output_shape;
  std::string flops;  ///< It may use `output_count`.
};

/// Nothing for an op of another kind.
std::optional<WindowText> window_text(const std::string& aten_name, const Sketch& sketch);

}  // namespace poolcheck::author
