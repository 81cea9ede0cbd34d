#include "report/page/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <set>
#include <utility>

#include "report/format.hpp"
#include "report/page/chart.hpp"
#include "report/table.hpp"
#include "report/verdict.hpp"

namespace poolcheck::report {
namespace {

Mark roofline_mark(const CaseResult& result, std::size_t index) {
  Mark mark{index};
  const auto& time = result.cost.time;
  if (!time && !result.predicted_us) return mark;
  const double us = time ? time->median_us : *result.predicted_us;
  mark.detail = fmt::format("{} µs, {}", rounded(us), time ? "measured" : "predicted");
  // The cases furthest under their limit are named first.
  if (const auto share = cost::share_of_limit(result.assessment)) {
    mark.interest = -*share;
    mark.detail += fmt::format(", {:.0f}% of its limit", *share * 100);
  }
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

struct Level {
  double rate = 0;
  std::string label;
};

/// The ceilings that these cases are held against; the lowest first.
std::vector<Level> levels_of(const std::vector<const CaseResult*>& cases,
                             const cost::Ceilings& ceilings) {
  std::set<cost::ArithmeticKind> kinds;
  for (const CaseResult* each : cases) {
    const CaseResult& result = *each;
    if (const auto& kind = result.assessment.arithmetic) kinds.insert(*kind);
    // Older reports do not name the kind.
    const auto& executed = result.cost.counters.arithmetic;
    if (executed && 2 * executed->packed_flops > executed->flops) {
      kinds.insert(cost::ArithmeticKind::half);
    }
  }
  if (kinds.empty() || kinds == std::set{cost::ArithmeticKind::half}) {
    kinds.insert(cost::ArithmeticKind::float32);
  }
  std::vector<Level> levels;
  for (const cost::ArithmeticKind kind : kinds) {
    if (const auto rate = ceilings.rate(kind)) {
      levels.push_back({*rate, fmt::format("{}, {}", name(kind), with_unit(*rate, "FLOP/s"))});
    }
  }
  std::ranges::sort(levels, {}, &Level::rate);
  return levels;
}

void draw_slope(Chart& chart, double bandwidth, double top, const char* what, const char* style,
                double label_at) {
  const double left = std::max(chart.x().low(), chart.y().low() / bandwidth);
  const Point foot = chart.pixel({left, left * bandwidth});
  const Point peak = chart.pixel({top / bandwidth, top});
  if (peak.x <= foot.x) return;
  chart.add_guide(foot, peak, style);
  constexpr double kRoomForName = 120;
  if (std::hypot(peak.x - foot.x, peak.y - foot.y) < kRoomForName) return;
  chart.add_guide_text(
      {std::lerp(foot.x, peak.x, label_at) - 3, std::lerp(foot.y, peak.y, label_at) - 5},
      fmt::format("{}, {}", what, with_unit(bandwidth, "B/s")),
      std::atan2(peak.y - foot.y, peak.x - foot.x) * 180 / std::numbers::pi);
}

/// Widens the chart to show where the ceilings meet, and draws them.
void draw_ceilings(Chart& chart, const cost::Ceilings& ceilings, const std::vector<Level>& levels) {
  const double bandwidth = ceilings.bytes_per_second;
  if (levels.empty() || bandwidth <= 0) return;
  const double top = levels.back().rate;
  chart.hold({top / bandwidth, top * 1.2});
  chart.hold({levels.front().rate / bandwidth / 2, levels.front().rate / 2});
  // A fifth more of the axis, for the ceilings' names.
  chart.hold({chart.x().high() * std::pow(chart.x().high() / chart.x().low(), 0.2), top});
  draw_slope(chart, bandwidth, top, "memory", "ceiling", 0.9);
  if (ceilings.l2_bytes_per_second > 0) {
    draw_slope(chart, ceilings.l2_bytes_per_second, top, "L2", "unity", 0.5);
  }
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const double rate = levels[i].rate;
    const Point end = chart.pixel({chart.x().high(), rate});
    chart.add_guide(chart.pixel({rate / bandwidth, rate}), end, "ceiling");
    // A name goes under its line if the next line leaves no room above.
    constexpr double kLineOfText = 14;
    const bool crowded =
        i + 1 < levels.size() && end.y - chart.pixel({1, levels[i + 1].rate}).y < kLineOfText;
    chart.add_guide_text({end.x - 4, end.y + (crowded ? kLineOfText - 1 : -4)}, levels[i].label);
  }
}

Plot roofline_of(const Report& report, std::optional<cost::Bound> only, const char* title,
                 Point size) {
  Chart chart(report, size, {"FLOPs per byte", 10}, {"FLOP/s", 10});
  std::vector<const CaseResult*> shown;
  for (std::size_t index = 0; index < report.cases.size(); ++index) {
    if (only && report.cases[index].assessment.bound != only) continue;
    shown.push_back(&report.cases[index]);
    chart.add(roofline_mark(report.cases[index], index));
  }
  if (chart.empty()) return {};
  const auto& device = report.device;
  if (device && device->ceilings) {
    draw_ceilings(chart, *device->ceilings, levels_of(shown, *device->ceilings));
  }
  return std::move(chart).draw(join({title, device ? device->name : ""}, ": "));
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
    const double ratio = static_cast<double>(*reading(result)) / x;
    chart.add({index, std::nullopt, Point{x, ratio},
               fmt::format("measured {} {}, predicted {}", *reading(result), what, expected),
               differs(result.assessment), std::abs(std::log(ratio))});
  }
  if (chart.empty()) return {};
  const double middle = std::sqrt(chart.x().low() * chart.x().high());
  chart.hold({middle / 2, 0.5});
  chart.hold({middle * 2, 2});
  chart.add_guide(chart.pixel({chart.x().low(), 1}), chart.pixel({chart.x().high(), 1}), "unity");
  return std::move(chart).draw(fmt::format("Measured {} against the formula's", what));
}

}  // namespace

Plot roofline_plot(const Report& report) {
  return roofline_of(report, std::nullopt,
                     runs_kernels(report) ? "Roofline" : "Roofline, with predicted times",
                     {1000, 560});
}

Plot compute_bound_plot(const Report& report) {
  const bool mixed = std::ranges::any_of(report.cases, [](const CaseResult& result) {
    return result.assessment.bound == cost::Bound::memory;
  });
  return mixed ? roofline_of(report, cost::Bound::compute, "Compute-bound cases", {1000, 460})
               : Plot{};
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
