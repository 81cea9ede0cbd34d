#include "cost/hints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "cost/bytes.hpp"
#include "cost/opcodes.hpp"

namespace poolcheck::cost {
namespace {

// Below these shares of the floor and of a ceiling, a kernel is slow enough to look for causes.
// The best matrix products reach about two thirds of the tensor cores' ceiling.
constexpr double kSlowForMemory = 0.7;
constexpr double kSlowForCompute = 0.55;
// Right kernels stay within this factor of a formula's FLOPs and of the bytes that they need.
constexpr double kNotable = 2;
// Tensor FLOPs are whole tiles of the formula's products, so a smaller excess means something.
constexpr double kNotablePadding = 1.15;
// Integer work at this many instructions for each byte moved rivals the memory time.
constexpr double kIntegersPerByte = 1.5;
// A resource that is this busy limits the kernel.
constexpr double kBusy = 0.7;
// A loss of this share of the time is worth naming.
constexpr double kNotableLoss = 0.2;
constexpr std::size_t kMostClauses = 3;

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// One decimal would print a 6% excess as 1.1x and a 6% shortfall as 0.9x.
std::string times(double factor) { return fmt::format("{:.{}f}x", factor, factor < 2 ? 2 : 1); }

class Explanation {
 public:
  Explanation(const Expected& expected, const Cost& cost, const Assessment& assessment,
              const Ceilings& ceilings)
      : expected_(expected),
        cost_(cost),
        traffic_(cost.counters.traffic),
        arithmetic_(cost.counters.arithmetic),
        assessment_(assessment),
        ceilings_(ceilings),
        on_tensor_cores_(assessment.arithmetic && on_tensor_cores(*assessment.arithmetic)) {}

  std::string write() && {
    if (traffic_) add_bytes();
    if (arithmetic_) add_flops();
    if (cost_.time && cost_.floor) add_speed();
    clauses_.resize(std::min(clauses_.size(), kMostClauses));
    return fmt::format("{}", fmt::join(clauses_, "; "));
  }

 private:
  template <class... Arguments>
  void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    clauses_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void add_side(std::string_view verb, std::int64_t measured, std::int64_t predicted) {
    constexpr std::int64_t kLargestFactor = 100;
    if (measured / kLargestFactor < predicted) {
      say("{} {} the predicted bytes", verb, times(ratio(measured, predicted)));
    } else {
      say("{} {} bytes where {} are predicted", verb, measured, predicted);
    }
  }

  void add_bytes() {
    const auto [reads, writes] = predicted_sides(expected_, *traffic_);
    if (assessment_.writes != BytesVerdict::match) add_side("writes", traffic_->written, writes);
    if (!assessment_.reads) {
      say("reads are not judged, as other work on this GPU reads DRAM too");
    } else if (assessment_.reads != BytesVerdict::match && !assessment_.rereads) {
      add_side("reads", traffic_->read, reads);
    }
  }

  void add_flops() {
    if (!assessment_.flop_ratio || assessment_.flops_in_band == true) return;
    const double factor = *assessment_.flop_ratio;
    const bool out_of_band = assessment_.flops_in_band.has_value();
    if (on_tensor_cores_ && factor > 1 && !out_of_band) {
      // Idle rows of a tile cost nothing while memory is the limit.
      const double padding =
          ratio(arithmetic_->flops_by_kind.at(*assessment_.arithmetic), expected_.predicted.flops);
      if (padding >= kNotablePadding && assessment_.bound == Bound::compute) {
        say("tensor cores do {} the predicted FLOPs: padded or masked tiles, or recomputation",
            times(padding));
      }
      return;
    }
    if (!out_of_band && factor <= kNotable && factor >= 1 / kNotable) return;
    if (arithmetic_->flops_by_class.empty()) return say("executes no floating-point arithmetic");
    const auto largest = std::ranges::max_element(arithmetic_->flops_by_class, {},
                                                  [](const auto& entry) { return entry.second; });
    say("executes {} the predicted FLOPs, {:.0f}% of them {}", times(factor),
        100 * ratio(largest->second, arithmetic_->flops), largest->first);
  }

  void add_speed() {
    const auto share = share_of_limit(assessment_);
    const bool memory = assessment_.bound == Bound::memory;
    const bool slow = share && *share < (memory ? kSlowForMemory : kSlowForCompute);
    add_launches(slow);
    if (!share) {
      if (!assessment_.arithmetic) return say("no ceiling is known: set `check.arithmetic`");
      return say("this GPU has no measured ceiling for {} arithmetic",
                 name(*assessment_.arithmetic));
    }
    if (slow) {
      memory ? add_memory_causes() : add_compute_causes();
      add_spills();
      if (cost_.clocks && !cost_.clocks->throttled_by.empty()) {
        say("throttled by {}", fmt::join(cost_.clocks->throttled_by, ", "));
      }
    } else if (memory && assessment_.roofline_efficiency.value_or(1) / *share < 0.5) {
      // Even the plain stream of these bytes gets under half of the roofline.
      say("too small to fill this GPU");
    } else if (!memory && *share > 1) {
      add_above_ceiling(*share);
    }
  }

  void add_above_ceiling(double share) {
    if (!assessment_.flop_ratio) {
      say("above the ceiling: check the formula's FLOPs and `check.arithmetic`");
    } else if (share * *assessment_.flop_ratio <= 1) {
      say("above the ceiling, as the formula counts FLOPs that are not executed");
    } else {
      say("above the ceiling: `poolcheck doctor` measures the ceilings again");
    }
  }

  void add_launches(bool slow) {
    const Timing& time = *cost_.time;
    if (time.launches > 2 && time.gap_us > kNotableLoss * (time.median_us + time.gap_us)) {
      say("{} launches a call, with {:.0f} µs of gaps between them", time.launches, time.gap_us);
    } else if (time.launches > 1 && slow) {
      say("{} launches a call", time.launches);
    }
  }

  void add_spills() {
    const std::int64_t bytes = arithmetic_ ? local_bytes(*arithmetic_) : 0;
    if (bytes == 0 || ratio(bytes, expected_.predicted.bytes) < kNotableLoss) return;
    say("spills and stack arrays move {} the predicted bytes through local memory",
        times(ratio(bytes, expected_.predicted.bytes)));
  }

  void add_uncoalesced() {
    // Without the instruction counts, `requested` lacks cp.async. Neither has bulk loads, beside
    // which a few stray ones do not matter.
    if (traffic_ && arithmetic_ && traffic_->requested > 0 &&
        4 * traffic_->l1_read > traffic_->read &&
        ratio(traffic_->l1_read, traffic_->requested) >= kNotable) {
      say("uncoalesced loads touch {} the bytes they ask for",
          times(ratio(traffic_->l1_read, traffic_->requested)));
    }
  }

  void add_memory_causes() {
    if (arithmetic_ && !on_tensor_cores_ && expected_.output_elements > 0) {
      const auto integers = arithmetic_->other_by_class.find("integer");
      if (integers != arithmetic_->other_by_class.end() &&
          ratio(integers->second, expected_.predicted.bytes) >= kIntegersPerByte) {
        say("{:.0f} integer instructions an output",
            ratio(integers->second, expected_.output_elements));
      }
    }
    add_uncoalesced();
    if (traffic_ && traffic_->read > 0 && ratio(traffic_->l2_read, traffic_->read) >= kNotable) {
      say("reads its data from L2 {} over", times(ratio(traffic_->l2_read, traffic_->read)));
    }
    if (const auto* grid = longest_grid(); grid != nullptr && grid->blocks_per_multiprocessor < 1) {
      add_last_wave();
    }
  }

  void add_warp_products() {
    if (!on_tensor_cores_ || !arithmetic_ || ceilings_.warp_tensor16_flops_per_second <= 0) return;
    const double reach =
        ceilings_.warp_tensor16_flops_per_second / ceilings_.tensor16_flops_per_second;
    const bool by_warpgroup = std::ranges::any_of(arithmetic_->opcodes, [](const auto& entry) {
      return entry.first.find("GMMA") != std::string::npos;
    });
    if (by_warpgroup || 1 - reach < kNotableLoss) return;
    say("mma.sync reaches {:.0f}% of this ceiling at most, and wgmma all of it", 100 * reach);
  }

  void add_compute_causes() {
    add_uncoalesced();
    add_warp_products();
    add_last_wave();
    if (assessment_.l2_share >= kBusy) {
      say("reads from L2 take {:.0f}% of its bandwidth", 100 * *assessment_.l2_share);
    }
    if (!assessment_.rereads) return;
    // The floor's time, scaled to the bytes that were moved.
    const double memory_share =
        *assessment_.floor_efficiency *
        ratio(traffic_->read + traffic_->written, expected_.predicted.bytes);
    if (memory_share >= kBusy) {
      say("reads {} the predicted bytes, which makes memory the limit",
          times(ratio(traffic_->read, predicted_sides(expected_, *traffic_).read)));
    }
  }

  /// Of the kernel that takes most of the call's time, if one does.
  [[nodiscard]] const LaunchResources* longest_grid() const {
    const auto& timeline = cost_.time->timeline;
    const auto longest = std::ranges::max_element(timeline, {}, &Launch::us);
    if (longest == timeline.end() || !longest->resources) return nullptr;
    return 2 * longest->us > cost_.time->median_us ? &*longest->resources : nullptr;
  }

  /// A wave is one block on each multiprocessor.
  void add_last_wave() {
    const LaunchResources* grid = longest_grid();
    if (grid == nullptr) return;
    const double waves = grid->blocks_per_multiprocessor;
    if (1 - waves / std::ceil(waves) < kNotableLoss) return;
    if (waves < 1) {
      say("its grid of {} leaves {:.0f}% of the multiprocessors idle", grid->blocks,
          100 * (1 - waves));
    } else {
      say("a partial last wave: {} blocks are {:.2f} for each multiprocessor", grid->blocks, waves);
    }
  }

  const Expected& expected_;
  const Cost& cost_;
  const std::optional<Traffic>& traffic_;
  const std::optional<Arithmetic>& arithmetic_;
  const Assessment& assessment_;
  const Ceilings& ceilings_;
  bool on_tensor_cores_;
  std::vector<std::string> clauses_;
};

}  // namespace

std::string explain(const Expected& expected, const Cost& cost, const Assessment& assessment,
                    const Ceilings& ceilings) {
  return Explanation(expected, cost, assessment, ceilings).write();
}

}  // namespace poolcheck::cost
