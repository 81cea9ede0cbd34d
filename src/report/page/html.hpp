// Escaped HTML, and tables as HTML.
#pragma once

#include <string>
#include <string_view>

#include "report/table.hpp"

namespace poolcheck::report {

/// `style` is a class of page.css. The text is escaped.
std::string element(std::string_view tag, std::string_view text, std::string_view style = "");
std::string_view style_of(Tone tone);

/// The report's main table, which page.js sorts and filters. Empty if it has no columns.
std::string main_table_html(const Report& report, const Table& table);
/// Any other table, with its groups' names as a first column.
std::string table_html(const Table& table);
/// Each group as a table of its own, folded under its name and its footer.
std::string folded_groups_html(const Table& table);

}  // namespace poolcheck::report
