#pragma once

#include <optional>
#include <string_view>

#include "base/call.hpp"

namespace poolcheck {

using Params = std::vector<Param>;

/// None if there is no such param.
const Literal& param(const Params& params, std::string_view name);
void set_param(Params& params, std::string_view name, Literal value);

/// A bool, an int or a float as a number.
std::optional<double> number(const Literal& value);
/// A list's items, or else `count` copies of the value.
Literal::List items(const Literal& value, std::size_t count);
/// `count` ints from an int or from a list of that length. Nothing for any other value.
std::optional<Shape> integers(const Literal& value, std::size_t count);

/// The product of a size for each axis, given as one int, a list of one, or a list of `axes`.
std::int64_t product_over_axes(const Literal& sizes, std::size_t axes);

/// Whether the value is this string.
bool is_text(const Literal& value, std::string_view text);
/// Whether the value is True.
bool is_true(const Literal& value);

}  // namespace poolcheck
