// What the worker asks of a harness, in its own process or in Python's. Between processes, any
// reply may instead be a Failure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/call.hpp"
#include "base/outcome.hpp"
#include "cost/readings.hpp"
#include "protocol/message.hpp"

namespace poolcheck::protocol {

struct Failure {
  Code code = Code::internal_error;
  std::string reason;
  POOLCHECK_FIELDS(code, reason)
};

/// The first request.
struct Open {
  static constexpr std::string_view kName = "open";
  using Reply = Done;
  std::optional<int> gpu;
  cost::Level level = cost::Level::none;
  POOLCHECK_FIELDS(gpu, level)
};

/// Where a tensor's span lies. Between processes it is an offset into their shared memory.
using Address = std::uintptr_t;

/// The data of one input or output.
struct Buffer {
  std::optional<Address> source;  ///< An input's values.
  std::optional<Address> decoy;   ///< Other values for it, which are never judged.
  /// Where what the kernel wrote is put. Unset if nothing is promised of it.
  std::optional<Address> result;
  bool written = false;                 ///< An input that the kernel may change.
  std::optional<std::size_t> alias_of;  ///< For an output in place: the input that it is.
  POOLCHECK_FIELDS(source, decoy, result, written, alias_of)
};

struct Checked {
  std::string path;             ///< The kernel's note of the path that it took.
  bool ignored_values = false;  ///< The decoy values gave the very same results.
  POOLCHECK_FIELDS(path, ignored_values)
};

/// Begins a case: calls the kernel on decoy values, then on the real ones, and fills the results.
struct Check {
  static constexpr std::string_view kName = "check";
  using Reply = Checked;
  Call call;
  std::vector<TensorDesc> outputs;
  std::vector<Buffer> buffers;  ///< The inputs', then the outputs'.
  bool upload = false;          ///< The addresses are in host memory and the kernel is on a GPU.
  /// The inputs may hold any values, so the harness makes the decoy by moving and negating them.
  bool derive_decoy = true;
  bool deterministic = true;
  POOLCHECK_FIELDS(call, outputs, buffers, upload, derive_decoy, deterministic)
};

struct Repeated {
  bool changed = false;    ///< The results are now those of a call that gave other bits.
  bool more = false;       ///< Ask again.
  std::string difference;  ///< In words, how a kernel that must be deterministic was not.
  POOLCHECK_FIELDS(changed, more, difference)
};

/// Calls the kernel again, with other addresses and poisons.
struct Repeat {
  static constexpr std::string_view kName = "repeat";
  using Reply = Repeated;
  POOLCHECK_FIELDS()
};

struct Timed {
  std::vector<cost::TimeSample> samples;
  bool changed = false;  ///< As in Repeated. It tells of the last such call alone.
  POOLCHECK_FIELDS(samples, changed)
};

struct Time {
  static constexpr std::string_view kName = "time";
  using Reply = Timed;
  int count = 0;
  POOLCHECK_FIELDS(count)
};

struct Counted {
  cost::Counters counters;
  bool changed = false;  ///< As in Timed.
  POOLCHECK_FIELDS(counters, changed)
};

struct Count {
  static constexpr std::string_view kName = "count";
  using Reply = Counted;
  POOLCHECK_FIELDS()
};

/// Whether to hold on to the GPU's counters between readings: see gpu::keep_counters.
struct KeepCounters {
  static constexpr std::string_view kName = "keep_counters";
  using Reply = Done;
  bool keep = false;
  POOLCHECK_FIELDS(keep)
};

/// Ends the case, and frees its memory.
struct Finish {
  static constexpr std::string_view kName = "finish";
  using Reply = Done;
  POOLCHECK_FIELDS()
};

}  // namespace poolcheck::protocol
