#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cost/ceilings.hpp"

namespace poolcheck::cost {

/// What a kernel was launched with.
struct LaunchResources {
  std::int64_t blocks = 0;
  int threads = 0;       ///< In a block.
  int registers = 0;     ///< For a thread.
  int shared_bytes = 0;  ///< For a block: static and dynamic.
  double occupancy = 0;  ///< The share of a multiprocessor's threads that these allow at once.
  double blocks_per_multiprocessor = 0;  ///< Of the whole grid.
};

/// One kernel, copy or memset of a call.
struct Launch {
  std::string name;  ///< A kernel's symbol, `memcpy` or `memset`.
  double us = 0;
  /// Since all earlier launches had ended. Negative if it started while one of them ran.
  double gap_us = 0;
  std::optional<LaunchResources> resources;  ///< Of a kernel.
};

/// The device time of one call.
struct TimeSample {
  double us = 0;
  int launches = 0;   ///< Kernels, copies and memsets.
  double gap_us = 0;  ///< Idle between them, and no part of `us`.
  std::vector<Launch> timeline;
};

struct Timing {
  double median_us = 0;
  double spread_us = 0;  ///< The interquartile range.
  int samples = 0;
  int launches = 0;
  double gap_us = 0;             ///< Of the median sample, as is the timeline.
  std::vector<Launch> timeline;  ///< In the order in which they started.
};

/// Bytes moved by one call from a cold L2.
struct Traffic {
  std::int64_t read = 0;     ///< From DRAM.
  std::int64_t written = 0;  ///< By stores, atomics, bulk copies, memcpy and memset.
  std::int64_t dram_written = 0;
  std::int64_t l2_read = 0;
  std::int64_t l2_written = 0;
  std::int64_t l1_read = 0;    ///< Sectors that global loads touched.
  std::int64_t requested = 0;  ///< Bytes that global loads asked for.
  std::int64_t copied = 0;     ///< The part of `written` that copies and memsets stored.
  std::int64_t idle_read = 0;  ///< From DRAM around an empty kernel: a display's traffic, say.
  std::int64_t written_in_bulk = 0;  ///< The part of `written` that is counted in whole sectors.
};

/// What one call executed, summed over threads.
struct Arithmetic {
  std::int64_t flops = 0;
  std::int64_t packed_flops = 0;  ///< Those of them done two 16-bit lanes at a time.
  /// FLOPs: add, multiply, fma, compare, special, tensor.
  std::map<std::string, std::int64_t> flops_by_class;
  /// Instructions that are not FLOPs: conversion, move, integer, memory, control, unknown.
  std::map<std::string, std::int64_t> other_by_class;
  std::map<std::string, std::int64_t> opcodes;
  std::vector<std::string> unknown_opcodes;
  std::map<ArithmeticKind, std::int64_t> flops_by_kind;
};

/// One launch's part of the counters. A part is empty where CUPTI does not tell launches apart.
struct LaunchCounts {
  std::string name;
  std::optional<std::int64_t> flops;
  std::optional<std::int64_t> read;
  std::optional<std::int64_t> written;
};

struct Counters {
  std::optional<Traffic> traffic;
  std::optional<Arithmetic> arithmetic;
  std::string why_no_traffic;
  std::string why_no_arithmetic;
  std::vector<std::string> kernels;  ///< The names of those counted, in launch order, each once.
  std::vector<LaunchCounts> launches;
  /// With no counts of instructions: the kind of arithmetic that the kernels' code holds.
  std::optional<ArithmeticKind> listed_kind;
};

struct Clocks {
  int sm_mhz = 0;
  int memory_mhz = 0;
  std::vector<std::string> throttled_by;
};

/// All that was measured of one case.
struct Cost {
  std::optional<Timing> time;
  std::optional<Timing> baseline;
  std::optional<Timing> floor;
  std::string why_no_time;
  std::string why_no_baseline;
  Counters counters;
  std::optional<Clocks> clocks;
};

/// A cost with no reading, and one reason for all.
inline Cost not_measured(const std::string& reason) {
  Cost cost;
  cost.why_no_time = cost.why_no_baseline = reason;
  cost.counters.why_no_traffic = cost.counters.why_no_arithmetic = reason;
  return cost;
}

enum class Level : std::uint8_t { none, time, all };

}  // namespace poolcheck::cost
