#include "report/table/cells.hpp"

#include <fmt/format.h>

#include "report/format.hpp"

namespace poolcheck::report {

Table::Cell cells::word(std::string_view text, Tone tone) {
  return {std::string(text), std::nullopt, tone};
}

Table::Cell cells::number(double value) { return {rounded(value), value}; }

Table::Cell cells::exact(std::int64_t value) {
  return {std::to_string(value), static_cast<double>(value)};
}

Table::Cell cells::count(const std::optional<std::int64_t>& value) {
  if (!value) return {};
  return {abbreviated(static_cast<double>(*value), /*keep_zeros=*/true),
          static_cast<double>(*value)};
}

Table::Cell cells::percent(const std::optional<double>& share) {
  return share ? Table::Cell{fmt::format("{:.0f}%", *share * 100), share} : Table::Cell{};
}

std::string shortened(std::string_view text, int columns) {
  if (width(text) <= columns) return printable(text);
  std::string result;
  for (const Glyph& glyph : glyphs(text)) {
    columns -= glyph.width;
    if (columns < 1) break;
    result += glyph.text;
  }
  return result + "…";
}

}  // namespace poolcheck::report
