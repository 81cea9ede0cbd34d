#include "report/page/error_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/format.hpp"

namespace poolcheck::report {

std::string error_map_html(const OutputResult& output) {
  if (!output.map || output.map->columns <= 0) return "";
  const auto& [rows, columns, percent_wrong] = *output.map;
  std::string cells;
  for (int cell = 0; cell < std::ssize(percent_wrong); ++cell) {
    if (percent_wrong[cell] == 0) continue;
    // A single wrong element must show.
    cells += fmt::format(R"(<rect x="{}" y="{}" width="1" height="1" opacity="{:.2f}">)"
                         "<title>{}% wrong</title></rect>",
                         cell % columns, cell / columns, 0.3 + 0.007 * percent_wrong[cell],
                         percent_wrong[cell]);
  }
  constexpr int kLongestSide = 320;
  constexpr int kLargestCell = 24;
  const int side = std::clamp(kLongestSide / std::max(rows, columns), 1, kLargestCell);
  const std::string caption = fmt::format(
      "Where {}, {}, is wrong. Its last axis runs across and the others run down. The stronger the "
      "colour, the more of a cell's elements are wrong.",
      printable(output.tensor.name), type_and_shape(output.tensor));
  return fmt::format(R"(<figure class="map"><svg width="{}" height="{}" viewBox="0 0 {} {}" )"
                     R"(role="img">{}</svg><figcaption>{}</figcaption></figure>)"
                     "\n",
                     side * columns, side * rows, columns, rows, cells, markup(caption));
}

}  // namespace poolcheck::report
