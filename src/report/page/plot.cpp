#include "report/page/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>
#include <utility>

#include "report/format.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

struct Point {
  double x = 0;
  double y = 0;
};

/// A log axis has no place for anything else.
bool plottable(Point point) {
  return point.x > 0 && point.y > 0 && std::isfinite(point.x) && std::isfinite(point.y);
}

/// A log scale that grows to hold its values.
class Axis {
 public:
  Axis(std::string title, double base) : title_(std::move(title)), base_(base) {}

  void hold(double value) {
    constexpr double kMargin = 0.12;
    low_ = std::min(low_, exponent(value) - kMargin);
    high_ = std::max(high_, exponent(value) + kMargin);
  }
  [[nodiscard]] double low() const { return std::pow(base_, low_); }
  [[nodiscard]] double high() const { return std::pow(base_, high_); }
  /// From 0 at the low end to 1 at the high end.
  [[nodiscard]] double share(double value) const {
    return (exponent(value) - low_) / (high_ - low_);
  }
  [[nodiscard]] const std::string& title() const { return title_; }

  [[nodiscard]] std::vector<double> ticks() const {
    constexpr double kMostTicks = 8;
    const int step = static_cast<int>(std::ceil((high_ - low_) / kMostTicks));
    const bool few_decades = base_ == 10 && high_ - low_ < 3.5;
    std::vector<double> values;
    for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
      if (power % step != 0) continue;
      values.push_back(std::pow(base_, power));
      if (few_decades) values.insert(values.end(), {2 * values.back(), 5 * values.back()});
    }
    std::erase_if(values, [&](double value) { return value < low() || value > high(); });
    return values;
  }

 private:
  [[nodiscard]] double exponent(double value) const { return std::log(value) / std::log(base_); }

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
};

std::string text_at(Point at, std::string_view style, std::string_view text, double degrees = 0) {
  return fmt::format(
      R"svg(<text class="{}" transform="translate({:.1f} {:.1f}) rotate({:.1f})">{}</text>)svg",
      style, at.x, at.y, degrees, markup(printable(text)));
}

std::string line_between(Point from, Point to, std::string_view style) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, from.x,
                     from.y, to.x, to.y);
}

std::string circle_at(Point at, bool ring) {
  return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"/>)",
                     ring ? "ring" : "dot", at.x, at.y, ring ? 5.5 : 3.5);
}

class Chart {
 public:
  Chart(const Report& report, Point size, Axis x, Axis y)
      : report_(report), size_(size), x_(std::move(x)), y_(std::move(y)) {}

  void hold(Point point) {
    x_.hold(point.x);
    y_.hold(point.y);
  }

  void add(Mark mark) {
    for (auto* point : {&mark.predicted, &mark.measured}) {
      if (*point && !plottable(**point)) point->reset();
      if (*point) hold(**point);
    }
    if (mark.predicted || mark.measured) marks_.push_back(std::move(mark));
  }

  [[nodiscard]] bool empty() const { return marks_.empty(); }
  [[nodiscard]] const Axis& x() const { return x_; }
  [[nodiscard]] const Axis& y() const { return y_; }

  [[nodiscard]] Point pixel(Point point) const {
    return {kLeft + x_.share(point.x) * (size_.x - kLeft - kRight),
            size_.y - kBottom - y_.share(point.y) * (size_.y - kTop - kBottom)};
  }

  /// `guides` go under the marks.
  [[nodiscard]] Plot draw(const std::string& title, const std::string& guides) const {
    return {fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" class="plot" width="{0}" )"
                        R"(height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">)"
                        "\n{3}\n{4}\n{5}\n{6}\n{7}</svg>\n",
                        size_.x, size_.y, markup(printable(title)),
                        R"(<rect class="paper" width="100%" height="100%" rx="8"/>)" +
                            text_at({kLeft, 26}, "title", title),
                        grid(), guides, legend(), marks()),
            marks_.size()};
  }

 private:
  static constexpr double kLeft = 66;
  static constexpr double kRight = 22;
  static constexpr double kTop = 62;
  static constexpr double kBottom = 52;

  [[nodiscard]] std::string grid() const {
    std::string out;
    for (const double value : x_.ticks()) {
      const Point foot = pixel({value, y_.low()});
      out += line_between(foot, {foot.x, kTop}, "grid") +
             text_at({foot.x, foot.y + 17}, "tick middle", abbreviated(value));
    }
    for (const double value : y_.ticks()) {
      const Point start = pixel({x_.low(), value});
      out += line_between(start, {size_.x - kRight, start.y}, "grid") +
             text_at({start.x - 8, start.y + 4}, "tick end", abbreviated(value));
    }
    return out + text_at({(kLeft + size_.x - kRight) / 2, size_.y - 14}, "middle", x_.title()) +
           text_at({20, (kTop + size_.y - kBottom) / 2}, "middle", y_.title(), -90);
  }

  [[nodiscard]] std::string legend() const {
    std::set<Dtype> dtypes;
    for (const Mark& mark : marks_) dtypes.insert(report_.cases[mark.index].dtype);
    // One run of text, so that the entries keep apart in any font.
    std::string out = fmt::format(R"(<text class="tick" x="{}" y="48">)", kLeft);
    int gap = 0;
    const auto entry = [&](std::string_view style, const char* symbol, std::string_view text) {
      out += fmt::format(R"(<tspan class="key {}" dx="{}">{}</tspan> {})", style,
                         std::exchange(gap, 13), symbol, text);
    };
    if (std::ranges::any_of(marks_, [](const Mark& mark) { return mark.predicted.has_value(); })) {
      entry("", "○", "predicted");
      entry("", "●", "measured");
      gap *= 3;
    }
    for (const Dtype dtype : dtypes) entry(info(dtype).name, "■", info(dtype).name);
    return out + "</text>";
  }

  [[nodiscard]] std::string marks() const {
    std::string out;
    for (const Mark& mark : marks_) {
      const CaseResult& result = report_.cases[mark.index];
      out += fmt::format(R"(<g class="mark {}{}" data-case="{}"><title>{}</title>)",
                         info(result.dtype).name, mark.differs ? " differs" : "", mark.index,
                         markup(printable(case_title(result)) + "\n" + mark.detail));
      if (mark.predicted && mark.measured) {
        out += line_between(pixel(*mark.predicted), pixel(*mark.measured), "link");
      }
      if (mark.predicted) out += circle_at(pixel(*mark.predicted), true);
      if (mark.measured) out += circle_at(pixel(*mark.measured), false);
      out += "</g>\n";
    }
    return out;
  }

  const Report& report_;
  Point size_;
  Axis x_;
  Axis y_;
  std::vector<Mark> marks_;
};

Mark roofline_mark(const CaseResult& result, std::size_t index) {
  Mark mark{index};
  const auto& time = result.cost.time;
  if (!time && !result.predicted_us) return mark;
  const double us = time ? time->median_us : *result.predicted_us;
  mark.detail = fmt::format("{} µs, {}", rounded(us), time ? "measured" : "predicted");
  const auto place = [&](const char* source, std::int64_t flops, std::int64_t bytes) {
    const Point work{static_cast<double>(bytes), static_cast<double>(flops)};
    mark.detail +=
        fmt::format("\n{}: {} FLOPs, {} bytes", source, abbreviated(work.y), abbreviated(work.x));
    return Point{work.y / work.x, work.y / us * 1e6};
  };
  if (result.predicted) {
    mark.predicted = place("predicted", result.predicted->flops, result.predicted->bytes);
  }
  if (measured_flops(result) && measured_bytes(result)) {
    mark.measured = place("measured", *measured_flops(result), *measured_bytes(result));
  }
  return mark;
}

/// "3.1 TB/s".
std::string with_unit(double value, std::string_view unit) {
  std::string text = abbreviated(value);
  return text.insert(text.find_last_of("0123456789") + 1, " ").append(unit);
}

/// Widens the chart to show where the ceilings meet, and draws them.
std::string draw_ceilings(Chart& chart, const cost::Ceilings& ceilings) {
  const double bandwidth = ceilings.bytes_per_second;
  const Point ridge{ceilings.flops_per_second / bandwidth, ceilings.flops_per_second};
  if (!plottable(ridge)) return "";
  const double top = std::max(ridge.y, ceilings.half_flops_per_second);
  chart.hold({top / bandwidth * 3, top * 1.2});
  chart.hold({ridge.x / 10, ridge.y / 10});

  const double left = std::max(chart.x().low(), chart.y().low() / bandwidth);
  const Point foot = chart.pixel({left, left * bandwidth});
  const Point peak = chart.pixel({top / bandwidth, top});
  const double degrees = std::atan2(peak.y - foot.y, peak.x - foot.x) * 180 / std::numbers::pi;
  std::string out =
      line_between(foot, peak, "ceiling") +
      text_at({foot.x + (peak.x - foot.x) * 0.5 - 10, foot.y + (peak.y - foot.y) * 0.5 - 22},
              "middle", "memory, " + with_unit(bandwidth, "B/s"), degrees);
  const auto level = [&](double rate, const char* what, double shift) {
    const Point end = chart.pixel({chart.x().high(), rate});
    out += line_between(chart.pixel({rate / bandwidth, rate}), end, "ceiling") +
           text_at({end.x - 4, end.y + shift}, "end",
                   fmt::format("{}, {}", what, with_unit(rate, "FLOP/s")));
  };
  level(ridge.y, "float32", 17);
  if (top > ridge.y) level(top, "float16", -7);
  return out;
}

Plot ratio_plot(const Report& report, const std::string& what, std::int64_t Prediction::* predicted,
                std::optional<std::int64_t> (*reading)(const CaseResult&),
                bool (*differs)(const cost::Assessment&)) {
  Chart chart(report, {560, 340}, {"predicted " + what, 10}, {"measured / predicted", 2});
  for (std::size_t index = 0; index < report.cases.size(); ++index) {
    const CaseResult& result = report.cases[index];
    if (!result.predicted || !reading(result)) continue;
    const std::int64_t expected = (*result.predicted).*predicted;
    const auto x = static_cast<double>(expected);
    chart.add({index, std::nullopt, Point{x, static_cast<double>(*reading(result)) / x},
               fmt::format("measured {} {}, predicted {}", *reading(result), what, expected),
               differs(result.assessment)});
  }
  if (chart.empty()) return {};
  const double middle = std::sqrt(chart.x().low() * chart.x().high());
  chart.hold({middle / 2, 0.5});
  chart.hold({middle * 2, 2});
  return chart.draw(
      fmt::format("Measured {} against the formula's", what),
      line_between(chart.pixel({chart.x().low(), 1}), chart.pixel({chart.x().high(), 1}), "unity"));
}

}  // namespace

Plot roofline_plot(const Report& report) {
  Chart chart(report, {920, 500}, {"FLOPs per byte", 10}, {"FLOP/s", 10});
  for (std::size_t index = 0; index < report.cases.size(); ++index) {
    chart.add(roofline_mark(report.cases[index], index));
  }
  if (chart.empty()) return {};
  const auto& device = report.device;
  const std::string ceilings =
      device && device->ceilings ? draw_ceilings(chart, *device->ceilings) : "";
  const char* title = runs_kernels(report) ? "Roofline" : "Roofline, with predicted times";
  return chart.draw(join({title, device ? device->name : ""}, ": "), ceilings);
}

Plot bytes_plot(const Report& report) {
  return ratio_plot(report, "bytes", &Prediction::bytes, measured_bytes,
                    [](const cost::Assessment& found) {
                      return found.bytes && found.bytes != cost::BytesVerdict::match;
                    });
}

Plot flops_plot(const Report& report) {
  return ratio_plot(report, "FLOPs", &Prediction::flops, measured_flops,
                    [](const cost::Assessment& found) { return found.flops_in_band == false; });
}

}  // namespace poolcheck::report
