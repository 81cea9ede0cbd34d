// The kinds of cell that tables are made of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "report/table.hpp"

namespace poolcheck::report::cells {

Table::Cell word(std::string_view text, Tone tone = Tone::plain);
/// Three digits or more.
Table::Cell number(double value);
Table::Cell exact(std::int64_t value);
/// "492k"; empty with no value.
Table::Cell count(const std::optional<std::int64_t>& value);
Table::Cell percent(const std::optional<double>& share);

}  // namespace poolcheck::report::cells

namespace poolcheck::report {

/// The printable text, cut to this many columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, int columns);

}  // namespace poolcheck::report
