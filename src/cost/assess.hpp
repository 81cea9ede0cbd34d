#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/call.hpp"
#include "cost/expected.hpp"
#include "cost/readings.hpp"

namespace poolcheck::cost {

enum class BytesVerdict : std::uint8_t { match, over, under };
std::string_view name(BytesVerdict verdict);

/// Which of the two takes longer at the device's ceilings.
enum class Bound : std::uint8_t { memory, compute };
std::string_view name(Bound bound);

/// Readings held against the spec. A field is empty where a reading that it needs is.
struct Assessment {
  /// From the two sides below. Reads that are `over` do not count where arithmetic is the limit.
  std::optional<BytesVerdict> bytes;
  std::optional<BytesVerdict> reads;
  std::optional<BytesVerdict> writes;
  std::optional<double> flop_ratio;  ///< Measured over predicted.
  std::optional<bool> flops_in_band;
  std::optional<double> intensity;  ///< Predicted FLOPs a byte.
  std::optional<Bound> bound;
  std::optional<double> roofline_efficiency;  ///< 1 is the roofline.
  std::optional<double> floor_efficiency;     ///< 1 is the streaming floor.
  std::string why;  ///< One line, where readings and prediction differ or efficiency is low.
  std::optional<ArithmeticKind> arithmetic;  ///< Whose ceiling the case is held against.
  std::optional<double> l2_share;            ///< Of L2's bandwidth, that its reads took.
  bool rereads = false;                      ///< `reads` is `over`, and does not count.
};

Assessment assess(const Expected& expected, const Cost& cost,
                  const std::optional<Ceilings>& ceilings);

/// Of the floor for a memory-bound case, and of its arithmetic's ceiling for a compute-bound one.
std::optional<double> share_of_limit(const Assessment& assessment);

/// Whether memory is the limit, whichever kind of arithmetic a kernel uses on these tensors.
bool surely_memory_bound(const Expected& expected, const Ceilings& ceilings);

/// The least time for some work. A prediction, never a measurement.
struct RooflineTime {
  double us = 0;
  Bound bound = Bound::memory;
};

/// Empty if it depends on a kind of arithmetic that is not known, or that has no ceiling.
std::optional<RooflineTime> roofline_time(const Expected& expected,
                                          std::optional<ArithmeticKind> kind,
                                          const Ceilings& ceilings);

}  // namespace poolcheck::cost
