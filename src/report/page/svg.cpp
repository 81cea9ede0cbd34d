#include "report/page/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/format.hpp"

namespace poolcheck::report {
namespace {

// Of the `label` class in plot.css, in pixels. Few texts are wider than this on average.
constexpr double kLetterWidth = 6.3;
constexpr double kLineHeight = 12;
constexpr double kMarkRadius = 6;

}  // namespace

std::string plot_element(Point size, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" class="plot" width="{0}" )"
                     R"(height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">)"
                     "\n<rect class=\"paper\" width=\"100%\" height=\"100%\" rx=\"8\"/>{3}</svg>\n",
                     size.x, size.y, markup(printable(label)), body);
}

std::string text_at(Point at, std::string_view style, std::string_view text, double degrees) {
  return fmt::format(
      R"svg(<text class="{}" transform="translate({:.1f} {:.1f}) rotate({:.1f})">{}</text>)svg",
      style, at.x, at.y, degrees, markup(printable(text)));
}

std::string line_between(Point from, Point to, std::string_view style) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, from.x,
                     from.y, to.x, to.y);
}

void LabelPlacer::avoid_point(Point at) {
  taken_.push_back(
      {{at.x - kMarkRadius, at.y - kMarkRadius}, {at.x + kMarkRadius, at.y + kMarkRadius}});
}

void LabelPlacer::avoid_line(Point from, Point to) {
  const int steps = 1 + static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / kLineHeight);
  for (int step = 0; step <= steps; ++step) {
    const double along = static_cast<double>(step) / steps;
    const Point at{std::lerp(from.x, to.x, along), std::lerp(from.y, to.y, along)};
    taken_.push_back({at, at});
  }
}

void LabelPlacer::avoid_text(Point end, std::string_view text) {
  constexpr double kLarger = 1.2;
  taken_.push_back(
      {{end.x - kLarger * kLetterWidth * width(text), end.y - kLarger * kLineHeight}, end});
}

bool LabelPlacer::is_free(const Box& box) const {
  const auto overlaps = [&](const Box& other) {
    return box.from.x < other.to.x && other.from.x < box.to.x && box.from.y < other.to.y &&
           other.from.y < box.to.y;
  };
  return box.from.x >= area_.from.x && box.to.x <= area_.to.x && box.from.y >= area_.from.y &&
         box.to.y <= area_.to.y && std::ranges::none_of(taken_, overlaps);
}

std::string LabelPlacer::place(Point at, std::string_view text) {
  const double length = kLetterWidth * width(text);
  for (const int lines : {0, 1, -1, 2, -2, 3, -3, 4, 5, 6}) {
    for (const bool right : {true, false}) {
      // A label that is not level with its point stands further off, and a line leads to it.
      const double distance = kMarkRadius + (lines == 0 ? 3 : 12);
      const Point near{at.x + (right ? distance : -distance), at.y + lines * (kLineHeight + 1)};
      const double left = right ? near.x : near.x - length;
      const Box box{{left, near.y - kLineHeight / 2}, {left + length, near.y + kLineHeight / 2}};
      if (!is_free(box)) continue;
      taken_.push_back(box);
      return (lines == 0 ? "" : line_between(at, near, "leader")) +
             text_at({near.x, near.y + 4}, right ? "label" : "label end", text);
    }
  }
  return "";
}

}  // namespace poolcheck::report
