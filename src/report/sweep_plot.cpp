#include "report/sweep_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "report/failures.hpp"
#include "report/format.hpp"
#include "report/page/svg.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

constexpr double kPanelWidth = 600;
constexpr double kPanelHeight = 340;
constexpr double kLeft = 62;
constexpr double kRight = 30;
constexpr double kTop = 40;
constexpr double kBottom = 52;
constexpr double kLegendRow = 22;
constexpr double kCharacterWidth = 7.2;
// Values that span more than this factor get a log axis.
constexpr double kWideSpan = 12;
// Hues that stay apart under colour blindness, on light and dark paper.
constexpr std::array kColors{"#2f81e0", "#e08a00", "#10a37f", "#c065b0", "#8465e0", "#a3a31f"};
constexpr const char* kBaselineColor = "#8a94a3";

/// One kernel's line.
struct Series {
  std::string name;
  std::string color;
  bool is_baseline = false;  ///< LibTorch's times, which were taken beside the first kernel's.
  int kernel = 0;
};

/// One op in one dtype.
struct Cases {
  std::string title;
  std::vector<Literal> values;  ///< In the order of the sweep.
  std::vector<const CaseResult*> results;
  std::string swept;
};

/// What a panel plots: a time, or some work over that time.
struct Quantity {
  std::string title;
  std::int64_t Prediction::* work = nullptr;
  double work_per_us = 1;  ///< That makes one unit.
};

std::optional<double> reading(const CaseResult& result, const Series& series,
                              const Quantity& quantity) {
  if (result.kernel_index.value_or(0) != series.kernel || !passed(result)) return std::nullopt;
  std::optional<cost::Timing> time = result.comparison ? result.comparison->time : result.cost.time;
  if (series.is_baseline) time = result.cost.baseline;
  if (!time || time->median_us <= 0) return std::nullopt;
  if (quantity.work == nullptr) return time->median_us;
  if (!result.predicted) return std::nullopt;
  return static_cast<double>((*result.predicted).*quantity.work) / time->median_us /
         quantity.work_per_us;
}

std::optional<double> number_in(const Literal& value) {
  if (const auto* integer = value.get<std::int64_t>()) return static_cast<double>(*integer);
  const auto* real = value.get<double>();
  return real != nullptr && std::isfinite(*real) ? std::optional(*real) : std::nullopt;
}

/// Each value's place on the x axis, from 0 to 1. Values that are no numbers are spaced evenly.
std::vector<double> places_of(const std::vector<Literal>& values) {
  if (values.size() == 1) return {0.5};
  const bool numbers =
      std::ranges::all_of(values, [](const auto& one) { return number_in(one).has_value(); });
  std::vector<double> places;
  places.reserve(values.size());
  for (const Literal& value : values) {
    places.push_back(numbers ? number_in(value).value_or(0) : static_cast<double>(places.size()));
  }
  const bool even_steps = places[1] - places[0] == places.back() - places[places.size() - 2];
  const auto [least, most] = std::ranges::minmax(places);
  if (least > 0 && most / least > kWideSpan && !even_steps) {
    for (double& place : places) place = std::log(place);
  }
  const auto [low, high] = std::ranges::minmax(places);
  for (double& place : places) place = high > low ? (place - low) / (high - low) : 0.5;
  return places;
}

/// The y axis: from 0, or by decades.
class Scale {
 public:
  Scale(double least, double most, bool may_be_log) : log_(may_be_log && most / least > kWideSpan) {
    if (log_) {
      for (int power = static_cast<int>(std::floor(std::log10(least)));
           ticks_.empty() || ticks_.back() < most; ++power) {
        ticks_.push_back(std::pow(10, power));
      }
      return;
    }
    constexpr double kMostSteps = 6;
    const double decade = std::pow(10, std::floor(std::log10(most / kMostSteps)));
    double step = decade;
    for (const double factor : {2.0, 5.0, 10.0}) {
      if (most / step > kMostSteps) step = factor * decade;
    }
    while (ticks_.empty() || ticks_.back() < most) {
      ticks_.push_back(step * static_cast<double>(ticks_.size()));
    }
  }

  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }
  [[nodiscard]] double share(double value) const {
    return log_ ? std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front())
                : value / ticks_.back();
  }

 private:
  bool log_;
  std::vector<double> ticks_;
};

Point pixel(double x_share, double y_share) {
  constexpr double kInset = 14;
  return {kLeft + kInset + x_share * (kPanelWidth - kLeft - kRight - 2 * kInset),
          kPanelHeight - kBottom - y_share * (kPanelHeight - kTop - kBottom)};
}

std::string stroke_of(const Series& series) {
  return fmt::format(R"(fill="none" stroke="{}" stroke-width="2"{})", series.color,
                     series.is_baseline ? R"( stroke-dasharray="5 4")" : "");
}

/// A label is left out where it would touch the one before.
std::string draw_axes(const Cases& cases, const std::vector<double>& places, const Scale& scale) {
  std::string out;
  for (const double tick : scale.ticks()) {
    const double y = pixel(0, scale.share(tick)).y;
    out += line_between({kLeft, y}, {kPanelWidth - kRight, y}, "grid") +
           text_at({kLeft - 8, y + 4}, "tick end", abbreviated(tick)) + '\n';
  }
  std::multimap<double, std::string> labels;
  for (std::size_t i = 0; i < places.size(); ++i)
    labels.emplace(places[i], to_string(cases.values[i]));
  double taken_until = 0;
  for (const auto& [place, label] : labels) {
    const Point at = pixel(place, 0);
    const double half = (width(label) + 1) * kCharacterWidth / 2;
    if (at.x - half < taken_until) continue;
    taken_until = at.x + half;
    out += line_between({at.x, kTop}, at, "grid") +
           text_at({at.x, at.y + 18}, "tick middle", label) + '\n';
  }
  return out + text_at({pixel(0.5, 0).x, kPanelHeight - 12}, "middle", cases.swept) + '\n';
}

/// A value with no reading breaks the line, and a failure is a cross on the x axis.
std::string draw_series(const Cases& cases, const std::vector<double>& places, const Scale& scale,
                        const Series& series, const Quantity& quantity) {
  std::multimap<double, const CaseResult*> in_order;
  for (const CaseResult* result : cases.results) {
    if (result->kernel_index.value_or(0) != series.kernel || !result->sweep) continue;
    const auto value = std::ranges::find(cases.values, result->sweep->value);
    in_order.emplace(places[value - cases.values.begin()], result);
  }
  std::string path;
  std::string marks;
  char pen = 'M';
  for (const auto& [place, result] : in_order) {
    const std::optional<double> value = reading(*result, series, quantity);
    const Point at = pixel(place, value ? scale.share(*value) : 0);
    const std::string tip = markup(printable(
        fmt::format("{}, {}: {}", series.name, result->label,
                    value ? rounded(*value) + " " + quantity.title : case_outcome(*result))));
    if (value) {
      path += fmt::format("{}{:.1f} {:.1f}", std::exchange(pen, 'L'), at.x, at.y);
      marks += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"><title>{}</title></circle>)", at.x,
          at.y, series.color, tip);
      continue;
    }
    pen = 'M';
    if (failed(*result) && !series.is_baseline) {
      marks +=
          fmt::format(R"(<path {} d="M{:.1f} {:.1f}l10 10m0 -10l-10 10"><title>{}</title></path>)",
                      stroke_of(series), at.x - 5, at.y - 5, tip);
    }
  }
  return fmt::format("<path {} d=\"{}\"/>\n{}\n", stroke_of(series), path, marks);
}

/// Empty if no case has the quantity.
std::string draw_panel(const Cases& cases, const std::vector<Series>& all,
                       const Quantity& quantity) {
  std::vector<double> readings;
  for (const CaseResult* result : cases.results) {
    for (const Series& series : all) {
      const std::optional<double> value = reading(*result, series, quantity);
      if (value && *value > 0) readings.push_back(*value);
    }
  }
  if (readings.empty()) return "";
  const auto [least, most] = std::ranges::minmax(readings);
  const Scale scale(least, most, /*may_be_log=*/quantity.work == nullptr);
  const std::vector<double> places = places_of(cases.values);
  std::string out = text_at({kLeft, 24}, "title", cases.title + ": " + quantity.title) + '\n' +
                    draw_axes(cases, places, scale);
  for (const Series& series : all) out += draw_series(cases, places, scale, series, quantity);
  return out;
}

/// The rate that its limit is given in: FLOPs if any case is bound by arithmetic.
Quantity rate_of(const Cases& cases) {
  const bool compute = std::ranges::any_of(cases.results, [](const CaseResult* one) {
    return one->assessment.bound == cost::Bound::compute;
  });
  return compute ? Quantity{"TFLOP/s", &Prediction::flops, 1e6}
                 : Quantity{"GB/s", &Prediction::bytes, 1e3};
}

std::vector<Cases> cases_by_dtype(const Report& report) {
  std::vector<Cases> groups;
  for (const CaseResult& result : report.cases) {
    if (!result.sweep) continue;
    const std::string title = fmt::format("{} {}", result.op, info(result.dtype).name);
    auto group = std::ranges::find(groups, title, &Cases::title);
    if (group == groups.end())
      group = groups.insert(group, {.title = title, .swept = result.sweep->name});
    group->results.push_back(&result);
    if (std::ranges::count(group->values, result.sweep->value) == 0) {
      group->values.push_back(result.sweep->value);
    }
  }
  return groups;
}

std::vector<Series> series_of(const Report& report) {
  std::map<int, std::string> kernels;
  bool has_baseline = false;
  for (const CaseResult& result : report.cases) {
    if (!result.sweep) continue;
    kernels.try_emplace(result.kernel_index.value_or(0), kernel_name(result));
    has_baseline |= result.cost.baseline.has_value();
  }
  std::vector<Series> all;
  all.reserve(kernels.size() + 1);
  for (const auto& [index, name] : kernels) {
    all.push_back(
        {.name = name, .color = kColors.at(all.size() % kColors.size()), .kernel = index});
  }
  if (has_baseline && std::ranges::count(report.cases, "torch", &CaseResult::kernel) == 0) {
    all.push_back({.name = "torch", .color = kBaselineColor, .is_baseline = true});
  }
  return all;
}

/// Gives the legend and its height.
std::pair<std::string, double> draw_legend(const std::vector<Series>& all) {
  constexpr double kKey = 30;
  std::string out;
  Point at{kLeft, kLegendRow};
  for (const Series& series : all) {
    const double length = 2 * kKey + width(series.name) * kCharacterWidth;
    if (at.x > kLeft && at.x + length > 2 * kPanelWidth) at = {kLeft, at.y + kLegendRow};
    out += fmt::format(R"(<path {} d="M{:.1f} {:.1f}h24"/>)", stroke_of(series), at.x, at.y - 4) +
           text_at({at.x + kKey, at.y}, "", series.name) + '\n';
    at.x += length;
  }
  return {out, at.y + 8};
}

}  // namespace

std::string sweep_plot(const Report& report) {
  const std::vector<Series> series = series_of(report);
  auto [body, height] = draw_legend(series);
  bool any = false;
  for (const Cases& cases : cases_by_dtype(report)) {
    const std::string times = draw_panel(cases, series, {"µs"});
    if (times.empty()) continue;
    any = true;
    body += fmt::format(
        "<g transform=\"translate(0 {0})\">\n{1}</g>\n"
        "<g transform=\"translate({2} {0})\">\n{3}</g>\n",
        height, times, kPanelWidth, draw_panel(cases, series, rate_of(cases)));
    height += kPanelHeight;
  }
  return any ? plot_element({2 * kPanelWidth, height}, "Sweep", '\n' + body) : "";
}

}  // namespace poolcheck::report
