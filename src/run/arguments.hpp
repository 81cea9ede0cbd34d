#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::run {

/// Splits at each of the separators. Empty pieces are kept.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// A whole number from 0, and nothing else.
std::optional<std::int64_t> parse_count(std::string_view text);

/// `8,64,56,56`, `8x64x56x56` or `[8, 64, 56, 56]`; nothing between the brackets is a scalar.
std::optional<Shape> parse_shape(std::string_view text);

/// A value as Python or YAML writes it: `3`, `3,3`, `(None, 7)`, `true`, `1e-5`, `floor`.
std::optional<Literal> parse_value(std::string_view text);

/// The words as a POSIX shell must be given them.
std::string shell_join(const std::vector<std::string>& words);

}  // namespace poolcheck::run
