// A scatter plot of a report's cases, on log axes.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "report/page/plot.hpp"
#include "report/page/svg.hpp"

namespace poolcheck::report {

/// A log scale that grows to hold its values.
class Axis {
 public:
  Axis(std::string title, double base) : title_(std::move(title)), base_(base) {}

  void hold(double value);
  [[nodiscard]] double low() const;
  [[nodiscard]] double high() const;
  /// From 0 at the low end to 1 at the high end.
  [[nodiscard]] double share(double value) const;
  [[nodiscard]] std::vector<double> ticks() const;
  [[nodiscard]] const std::string& title() const { return title_; }

 private:
  [[nodiscard]] double exponent(double value) const;

  std::string title_;
  double base_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

/// One case on a plot: a ring for the formula's work, a dot for the counters'.
struct Mark {
  std::size_t index = 0;
  std::optional<Point> predicted;
  std::optional<Point> measured;
  std::string detail;
  bool differs = false;  ///< From the formula, by more than is allowed.
  double interest = 0;   ///< Where labels do not all fit, the highest get theirs.
};

class Chart {
 public:
  Chart(const Report& report, Point size, Axis x, Axis y);

  /// Widens the axes. Call it, and `add`, before anything that takes a place in pixels.
  void hold(Point point);
  /// Leaves out a point that a log axis has no place for.
  void add(Mark mark);

  [[nodiscard]] bool empty() const { return marks_.empty(); }
  [[nodiscard]] const Axis& x() const { return x_; }
  [[nodiscard]] const Axis& y() const { return y_; }
  [[nodiscard]] Point pixel(Point point) const;

  /// Guides go under the marks. Their places are in pixels.
  void add_guide(Point from, Point to, std::string_view style);
  void add_guide_text(Point end, std::string_view text, double degrees = 0);

  [[nodiscard]] Plot draw(const std::string& title) &&;

 private:
  [[nodiscard]] std::string grid() const;
  [[nodiscard]] std::string legend() const;
  std::vector<std::string> labels();
  std::string marks();

  const Report& report_;
  Point size_;
  Axis x_;
  Axis y_;
  std::vector<Mark> marks_;
  std::string guides_;
  LabelPlacer placer_;
};

}  // namespace poolcheck::report
