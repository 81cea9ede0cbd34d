#include "cost/assess.hpp"

#include <algorithm>

#include "cost/bytes.hpp"
#include "cost/hints.hpp"
#include "cost/opcodes.hpp"

namespace poolcheck::cost {
namespace {

double microseconds(std::int64_t work, double per_second) {
  return 1e6 * static_cast<double>(work) / per_second;
}

void judge_bytes(Assessment& result, const Expected& expected, const Traffic& traffic,
                 bool may_reread) {
  result.reads = judge_reads(expected, traffic);
  result.writes = judge_writes(expected, traffic);
  result.rereads = may_reread && result.reads == BytesVerdict::over;
  const bool reads_pass =
      result.rereads || result.reads.value_or(BytesVerdict::match) == BytesVerdict::match;
  // Excess on one side is never excused by a shortfall on the other.
  result.bytes = reads_pass || result.writes == BytesVerdict::over ? result.writes : result.reads;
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

std::optional<ArithmeticKind> kind_to_hold_against(const Expected& expected,
                                                   const Counters& counters) {
  if (counters.arithmetic) return main_kind(*counters.arithmetic);
  return expected.arithmetic ? expected.arithmetic : counters.listed_kind;
}

void place_on_roofline(Assessment& result, const Expected& expected, const Cost& cost,
                       const Ceilings& ceilings) {
  result.arithmetic = kind_to_hold_against(expected, cost.counters);
  const auto best = roofline_time(expected, result.arithmetic, ceilings);
  if (best) result.bound = best->bound;
  if (!cost.time) return;
  if (best) result.roofline_efficiency = best->us / cost.time->median_us;
  if (const auto& traffic = cost.counters.traffic; traffic && ceilings.l2_bytes_per_second > 0) {
    result.l2_share =
        microseconds(traffic->l2_read, ceilings.l2_bytes_per_second) / cost.time->median_us;
  }
}

}  // namespace

std::string_view name(BytesVerdict verdict) {
  if (verdict == BytesVerdict::match) return "match";
  return verdict == BytesVerdict::over ? "over" : "under";
}

std::string_view name(Bound bound) { return bound == Bound::memory ? "memory" : "compute"; }

bool surely_memory_bound(const Expected& expected, const Ceilings& ceilings) {
  const auto slowest =
      ceilings.rate(expected.has_float64 ? ArithmeticKind::float64 : ArithmeticKind::float32);
  return slowest && microseconds(expected.predicted.flops, *slowest) <=
                        microseconds(expected.predicted.bytes, ceilings.bytes_per_second);
}

std::optional<RooflineTime> roofline_time(const Expected& expected,
                                          std::optional<ArithmeticKind> kind,
                                          const Ceilings& ceilings) {
  const RooflineTime memory{microseconds(expected.predicted.bytes, ceilings.bytes_per_second)};
  const std::optional<double> rate = kind ? ceilings.rate(*kind) : std::nullopt;
  if (!rate) return surely_memory_bound(expected, ceilings) ? std::optional(memory) : std::nullopt;
  const double compute_us = microseconds(expected.predicted.flops, *rate);
  return compute_us > memory.us ? RooflineTime{compute_us, Bound::compute} : memory;
}

std::optional<double> share_of_limit(const Assessment& assessment) {
  if (!assessment.bound) return std::nullopt;
  return assessment.bound == Bound::memory ? assessment.floor_efficiency
                                           : assessment.roofline_efficiency;
}

Assessment assess(const Expected& expected, const Cost& cost,
                  const std::optional<Ceilings>& ceilings) {
  Assessment result;
  const Prediction& predicted = expected.predicted;
  if (predicted.bytes > 0) {
    result.intensity = static_cast<double>(predicted.flops) / static_cast<double>(predicted.bytes);
  }
  if (ceilings) place_on_roofline(result, expected, cost, *ceilings);
  if (cost.time && cost.floor) {
    result.floor_efficiency = cost.floor->median_us / cost.time->median_us;
  }
  if (const auto& traffic = cost.counters.traffic) {
    // Tiles of a product that is larger than L2 must be read again.
    judge_bytes(result, expected, *traffic, ceilings && result.bound != Bound::memory);
  }
  if (cost.counters.arithmetic) judge_flops(result, expected, *cost.counters.arithmetic);
  result.why = explain(expected, cost, result, ceilings.value_or(Ceilings{}));
  return result;
}

}  // namespace poolcheck::cost
