#include "report/page/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "report/failures.hpp"
#include "report/format.hpp"
#include "report/table.hpp"
#include "report/table/cells.hpp"

namespace poolcheck::report {
namespace {

constexpr double kLeft = 66;
constexpr double kRight = 22;
constexpr double kTop = 62;
constexpr double kBottom = 52;

bool plottable(Point point) {
  return point.x > 0 && point.y > 0 && std::isfinite(point.x) && std::isfinite(point.y);
}

/// 0.000977 would run into the axis's title.
std::string tick_text(double value) {
  return value < 0.2 ? "1/" + abbreviated(1 / value) : abbreviated(value);
}

std::string circle_at(Point at, bool ring) {
  return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"/>)",
                     ring ? "ring" : "dot", at.x, at.y, ring ? 5.5 : 3.5);
}

}  // namespace

void Axis::hold(double value) {
  constexpr double kMargin = 0.12;
  low_ = std::min(low_, exponent(value) - kMargin);
  high_ = std::max(high_, exponent(value) + kMargin);
}

double Axis::low() const { return std::pow(base_, low_); }
double Axis::high() const { return std::pow(base_, high_); }
double Axis::share(double value) const { return (exponent(value) - low_) / (high_ - low_); }
double Axis::exponent(double value) const { return std::log(value) / std::log(base_); }

std::vector<double> Axis::ticks() const {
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

Chart::Chart(const Report& report, Point size, Axis x, Axis y)
    : report_(report),
      size_(size),
      x_(std::move(x)),
      y_(std::move(y)),
      placer_({kLeft, kTop - 6}, {size.x - 4, size.y - kBottom}) {}

void Chart::hold(Point point) {
  x_.hold(point.x);
  y_.hold(point.y);
}

void Chart::add(Mark mark) {
  for (auto* point : {&mark.predicted, &mark.measured}) {
    if (*point && !plottable(**point)) point->reset();
    if (*point) hold(**point);
  }
  if (mark.predicted || mark.measured) marks_.push_back(std::move(mark));
}

Point Chart::pixel(Point point) const {
  return {kLeft + x_.share(point.x) * (size_.x - kLeft - kRight),
          size_.y - kBottom - y_.share(point.y) * (size_.y - kTop - kBottom)};
}

void Chart::add_guide(Point from, Point to, std::string_view style) {
  guides_ += line_between(from, to, style);
  placer_.avoid_line(from, to);
}

void Chart::add_guide_text(Point end, std::string_view text, double degrees) {
  guides_ += text_at(end, "tick end", text, degrees);
  // A letter at a time, which follows a slope.
  constexpr double kLetter = 6.5;
  const double angle = degrees * std::numbers::pi / 180;
  for (int letter = 0; letter < width(text); ++letter) {
    const double back = kLetter * letter;
    placer_.avoid_text({end.x - back * std::cos(angle), end.y - back * std::sin(angle)}, "m");
  }
}

Plot Chart::draw(const std::string& title) && {
  const std::string body = fmt::format("{}\n{}\n{}\n{}\n{}", text_at({kLeft, 26}, "title", title),
                                       grid(), guides_, legend(), marks());
  return {plot_element(size_, title, body), marks_.size()};
}

std::string Chart::grid() const {
  std::string out;
  for (const double value : x_.ticks()) {
    const Point foot = pixel({value, y_.low()});
    out += line_between(foot, {foot.x, kTop}, "grid") +
           text_at({foot.x, foot.y + 17}, "tick middle", abbreviated(value));
  }
  for (const double value : y_.ticks()) {
    const Point start = pixel({x_.low(), value});
    out += line_between(start, {size_.x - kRight, start.y}, "grid") +
           text_at({start.x - 8, start.y + 4}, "tick end", tick_text(value));
  }
  return out + text_at({(kLeft + size_.x - kRight) / 2, size_.y - 14}, "middle", x_.title()) +
         text_at({20, (kTop + size_.y - kBottom) / 2}, "middle", y_.title(), -90);
}

std::string Chart::legend() const {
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

/// One for each mark; empty for those that get none.
std::vector<std::string> Chart::labels() {
  // More would hide the points. Every point still names its case under the pointer.
  const auto most_labels = static_cast<std::size_t>(size_.x * size_.y / 25'000);
  constexpr int kLongestLabel = 40;
  std::set<std::string> ops;
  for (const Mark& mark : marks_) {
    ops.insert(report_.cases[mark.index].op);
    if (mark.predicted) placer_.avoid_point(pixel(*mark.predicted));
    if (mark.measured) placer_.avoid_point(pixel(*mark.measured));
  }
  std::vector<std::size_t> order(marks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return marks_[i].interest; });

  std::vector<std::string> placed(marks_.size());
  std::set<std::string> named;
  std::size_t count = 0;
  for (const std::size_t i : order) {
    const Mark& mark = marks_[i];
    const CaseResult& result = report_.cases[mark.index];
    const std::string text =
        join({ops.size() > 1 ? result.op : "", case_name(result),
              result.kernel_index ? fmt::format("({})", *result.kernel_index + 1) : ""},
             " ");
    // In a crowd, one label serves a workload's dtypes.
    if (!named.insert(text).second && marks_.size() > most_labels) continue;
    placed[i] = placer_.place(pixel(mark.predicted ? *mark.predicted : *mark.measured),
                              shortened(text, kLongestLabel));
    if (!placed[i].empty() && ++count == most_labels) break;
  }
  return placed;
}

std::string Chart::marks() {
  const std::vector<std::string> label_of = labels();
  std::string out;
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const Mark& mark = marks_[i];
    const CaseResult& result = report_.cases[mark.index];
    out += fmt::format(R"(<g class="mark {}{}" data-case="{}"><title>{}</title>{})",
                       info(result.dtype).name, mark.differs ? " differs" : "", mark.index,
                       markup(printable(case_title(result)) + "\n" + mark.detail), label_of[i]);
    if (mark.predicted && mark.measured) {
      out += line_between(pixel(*mark.predicted), pixel(*mark.measured), "link");
    }
    if (mark.predicted) out += circle_at(pixel(*mark.predicted), true);
    if (mark.measured) out += circle_at(pixel(*mark.measured), false);
    out += "</g>\n";
  }
  return out;
}

}  // namespace poolcheck::report
