#include "cost/hints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace poolcheck::cost {
namespace {

using Clauses = std::vector<std::string>;

// Below this share of the floor's speed, a kernel is slow enough to look for causes.
constexpr double kSlow = 0.7;
// Right kernels stay within this factor of a formula's FLOPs and of the bytes that they need.
constexpr double kNotable = 2;
// Integer work at this many instructions for each byte moved rivals the memory time.
constexpr double kIntegersPerByte = 1.5;
constexpr std::size_t kMostClauses = 3;

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// One decimal would print a 6% excess as 1.1x and a 6% shortfall as 0.9x.
std::string times(double factor) { return fmt::format("{:.{}f}x", factor, factor < 2 ? 2 : 1); }

void add_side(Clauses& clauses, std::string_view verb, std::optional<BytesVerdict> verdict,
              std::int64_t measured, std::int64_t predicted) {
  if (verdict == BytesVerdict::match) return;
  clauses.push_back(
      predicted > 0
          ? fmt::format("{} {} the predicted bytes", verb, times(ratio(measured, predicted)))
          : fmt::format("{} {} bytes where none are predicted", verb, measured));
}

void add_flops(Clauses& clauses, const Arithmetic& arithmetic, const Assessment& assessment) {
  if (!arithmetic.unknown_opcodes.empty()) {
    clauses.push_back(fmt::format("FLOPs leave out unknown opcodes: {}",
                                  fmt::join(arithmetic.unknown_opcodes, ", ")));
  }
  if (!assessment.flop_ratio) return;
  const double factor = *assessment.flop_ratio;
  if (assessment.flops_in_band.value_or(factor <= kNotable && factor >= 1 / kNotable)) return;
  const auto largest = std::ranges::max_element(arithmetic.flops_by_class, {},
                                                [](const auto& entry) { return entry.second; });
  clauses.push_back(arithmetic.flops == 0 || arithmetic.flops_by_class.empty()
                        ? "executes no floating-point arithmetic"
                        : fmt::format("executes {} the predicted FLOPs, {:.0f}% of them {}",
                                      times(factor), 100 * ratio(largest->second, arithmetic.flops),
                                      largest->first));
}

void add_causes_of_slowness(Clauses& clauses, const Expected& expected, const Cost& cost) {
  if (cost.time->launches > 1)
    clauses.push_back(fmt::format("{} launches a call", cost.time->launches));
  if (const auto& arithmetic = cost.counters.arithmetic;
      arithmetic && expected.output_elements > 0) {
    const auto integers = arithmetic->other_by_class.find("integer");
    if (integers != arithmetic->other_by_class.end() &&
        ratio(integers->second, expected.predicted.bytes) >= kIntegersPerByte) {
      clauses.push_back(fmt::format("{:.0f} integer instructions an output",
                                    ratio(integers->second, expected.output_elements)));
    }
  }
  if (const auto& traffic = cost.counters.traffic) {
    // Without the instruction counts, `requested` lacks cp.async.
    if (cost.counters.arithmetic && traffic->requested > 0 &&
        ratio(traffic->l1_read, traffic->requested) >= kNotable) {
      clauses.push_back(fmt::format("uncoalesced loads touch {} the bytes they ask for",
                                    times(ratio(traffic->l1_read, traffic->requested))));
    }
    if (traffic->read > 0 && ratio(traffic->l2_read, traffic->read) >= kNotable) {
      clauses.push_back(fmt::format("reads its data from L2 {} over",
                                    times(ratio(traffic->l2_read, traffic->read))));
    }
  }
  if (cost.clocks && !cost.clocks->throttled_by.empty()) {
    clauses.push_back(fmt::format("throttled by {}", fmt::join(cost.clocks->throttled_by, ", ")));
  }
}

}  // namespace

std::string explain(const Expected& expected, const Cost& cost, const Assessment& assessment) {
  Clauses clauses;
  if (const auto& traffic = cost.counters.traffic) {
    add_side(clauses, "writes", assessment.writes, traffic->written, expected.output_bytes);
    add_side(clauses, "reads", assessment.reads, traffic->read,
             expected.predicted.bytes - expected.output_bytes);
  }
  if (cost.counters.arithmetic) add_flops(clauses, *cost.counters.arithmetic, assessment);
  if (const auto& of_floor = assessment.floor_efficiency;
      of_floor && assessment.bound != "compute") {
    if (*of_floor < kSlow) {
      add_causes_of_slowness(clauses, expected, cost);
    } else if (assessment.roofline_efficiency.value_or(1) / *of_floor < 0.5) {
      // Even the plain stream of these bytes gets under half of the roofline.
      clauses.emplace_back("too small to fill this GPU");
    }
  }
  clauses.resize(std::min(clauses.size(), kMostClauses));
  return fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace poolcheck::cost
