// The pieces that every plot is drawn from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace poolcheck::report {

struct Point {
  double x = 0;
  double y = 0;
};

/// `style` is a class of plot.css. The text is escaped.
std::string text_at(Point at, std::string_view style, std::string_view text, double degrees = 0);
std::string line_between(Point from, Point to, std::string_view style);

/// An <svg> element: `body` on a sheet of paper of this size.
std::string plot_element(Point size, std::string_view label, std::string_view body);

/// Puts labels beside points, where they cover nothing that is already there.
class LabelPlacer {
 public:
  /// The corners of the area that labels must stay in.
  LabelPlacer(Point top_left, Point bottom_right) : area_{top_left, bottom_right} {}

  void avoid_point(Point at);
  void avoid_line(Point from, Point to);
  /// Of a text that is drawn elsewhere, and whose baseline ends here.
  void avoid_text(Point end, std::string_view text);

  /// The label's element. Empty if there is no room near the point.
  std::string place(Point at, std::string_view text);

 private:
  struct Box {
    Point from;
    Point to;
  };
  [[nodiscard]] bool is_free(const Box& box) const;

  Box area_;
  std::vector<Box> taken_;
};

}  // namespace poolcheck::report
