#include "cost/assess.hpp"

#include <algorithm>

#include "cost/hints.hpp"

namespace poolcheck::cost {
namespace {

constexpr double kByteTolerance = 0.05;
// DRAM also serves the kernel's code, its constants and page tables: up to 41 KB on an H100.
constexpr double kReadAllowance = 64 * 1024;

BytesVerdict judge_side(std::int64_t measured, std::int64_t predicted, double allowance) {
  const double excess = static_cast<double>(measured - predicted);
  const double limit = kByteTolerance * static_cast<double>(predicted) + allowance;
  if (excess > limit) return BytesVerdict::over;
  return -excess > limit ? BytesVerdict::under : BytesVerdict::match;
}

void judge_bytes(Assessment& result, const Expected& expected, const Traffic& traffic) {
  const std::int64_t reads =
      std::max<std::int64_t>(expected.predicted.bytes - expected.output_bytes, 0);
  result.reads = judge_side(traffic.read, reads, kReadAllowance);
  result.writes = judge_side(traffic.written, expected.output_bytes, 0);
  // Excess on one side is never excused by a shortfall on the other.
  const bool writes_decide =
      result.reads == BytesVerdict::match || result.writes == BytesVerdict::over;
  result.bytes = writes_decide ? result.writes : result.reads;
}

void judge_flops(Assessment& result, const Expected& expected, const Arithmetic& arithmetic) {
  const auto measured = static_cast<double>(arithmetic.flops);
  const auto predicted = static_cast<double>(expected.predicted.flops);
  if (predicted > 0) result.flop_ratio = measured / predicted;
  if (const auto& band = expected.flop_band) {
    result.flops_in_band =
        measured >= band->first * predicted && measured <= band->second * predicted;
  }
}

double memory_us(const Prediction& predicted, const Ceilings& ceilings) {
  return 1e6 * static_cast<double>(predicted.bytes) / ceilings.bytes_per_second;
}

void place_on_roofline(Assessment& result, const Prediction& predicted, const Cost& cost,
                       Ceilings ceilings) {
  if (const auto& arithmetic = cost.counters.arithmetic) {
    // Tensor cores have a ceiling of their own, which is not measured.
    if (arithmetic->flops_by_class.contains("tensor")) return;
    if (2 * arithmetic->packed_flops > arithmetic->flops) {
      ceilings.flops_per_second = ceilings.half_flops_per_second;
    }
  }
  const double best_us = predicted_time_us(predicted, ceilings);
  result.bound = best_us > memory_us(predicted, ceilings) ? "compute" : "memory";
  if (cost.time) result.roofline_efficiency = best_us / cost.time->median_us;
}

}  // namespace

std::string_view name(BytesVerdict verdict) {
  if (verdict == BytesVerdict::match) return "match";
  return verdict == BytesVerdict::over ? "over" : "under";
}

double predicted_time_us(const Prediction& predicted, const Ceilings& ceilings) {
  return std::max(memory_us(predicted, ceilings),
                  1e6 * static_cast<double>(predicted.flops) / ceilings.flops_per_second);
}

Assessment assess(const Expected& expected, const Cost& cost,
                  const std::optional<Ceilings>& ceilings) {
  Assessment result;
  const Prediction& predicted = expected.predicted;
  if (cost.counters.traffic) judge_bytes(result, expected, *cost.counters.traffic);
  if (cost.counters.arithmetic) judge_flops(result, expected, *cost.counters.arithmetic);
  if (predicted.bytes > 0) {
    result.intensity = static_cast<double>(predicted.flops) / static_cast<double>(predicted.bytes);
  }
  if (ceilings) place_on_roofline(result, predicted, cost, *ceilings);
  if (cost.time && cost.floor)
    result.floor_efficiency = cost.floor->median_us / cost.time->median_us;
  result.why = explain(expected, cost, result);
  return result;
}

}  // namespace poolcheck::cost
