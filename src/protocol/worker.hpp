// What `poolcheck` asks of `poolcheck-worker`. Any reply may instead be a Refusal. The key
// kReplace, set beside either, says that the worker must not be used again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/device_choice.hpp"
#include "base/diagnostic.hpp"
#include "base/errors.hpp"
#include "base/kernel_name.hpp"
#include "cases/case.hpp"
#include "protocol/level.hpp"
#include "protocol/message.hpp"
#include "report/result.hpp"

namespace poolcheck::protocol {

inline constexpr int kWorkerSocket = 3;
inline constexpr const char* kReplace = "replace";

struct Refusal {
  std::string error;
  ExitStatus status = ExitStatus::check_failed;
  POOLCHECK_FIELDS(error, status)
};

/// What a worker can do. A reason is empty where it can.
struct Started {
  report::Device device;
  std::string why_no_gpu;
  std::string why_no_times;
  std::string why_no_counters;
  double free_host_bytes = 0;
  double free_gpu_bytes = 0;
  POOLCHECK_FIELDS(device, why_no_gpu, why_no_times, why_no_counters, free_host_bytes,
                   free_gpu_bytes)
};

struct ComingCall {
  Call call;
  bool measured = false;
  POOLCHECK_FIELDS(call, measured)
};

/// The first request.
struct Start {
  static constexpr std::string_view kName = "start";
  using Reply = Started;
  DeviceChoice device;
  std::string measure = "none";  ///< The text form of `level`, until every caller sets that.
  cost::Level level = cost::Level::none;
  std::vector<std::filesystem::path> specs;
  bool bind_shape_symbols = false;
  std::optional<Precision> precision;  ///< Outranks the specs'.
  bool backward = false;
  bool python = false;  ///< Python will be needed: it starts while the worker does.
  /// Calls of built-in kernels, in the order that they will come. On a GPU they are compiled ahead.
  std::vector<ComingCall> builtin_calls;
  POOLCHECK_FIELDS(device, level, specs, bind_shape_symbols, precision, backward, python,
                   builtin_calls)
};

/// Turns to an op.
struct Load {
  static constexpr std::string_view kName = "load";
  using Reply = Done;
  std::string op;
  KernelName kernel;
  std::optional<KernelName> reference;  ///< Outranks the spec's.
  std::vector<cases::Case> cases;       ///< Those to come, for the kernel to prepare.
  POOLCHECK_FIELDS(op, kernel, reference, cases)
};

struct Ran {
  report::CaseResult result;
  /// The files of `result.loaded`, which as text would lose any bytes that are not UTF-8.
  std::optional<std::vector<std::filesystem::path>> files;
  POOLCHECK_FIELDS(result, files)
};

struct Run {
  static constexpr std::string_view kName = "run";
  using Reply = Ran;
  cases::Case item;
  bool values = false;   ///< Return the outputs' values.
  bool measure = false;  ///< Measure it although it is no declared workload.
  bool keep = false;     ///< If it passes, hold it for Sample.
  int threads = 0;       ///< The most that LibTorch may use, here and in Python. 0 is its default.
  POOLCHECK_FIELDS(item, values, measure, keep, threads)
};

/// Calls the kernel on the case with no reference, so that it compiles and caches what it needs.
struct WarmUp {
  static constexpr std::string_view kName = "warm_up";
  using Reply = Done;
  cases::Case item;
  POOLCHECK_FIELDS(item)
};

struct Samples {
  std::vector<cost::TimeSample> samples;
  std::optional<Code> code;  ///< Set if the case did not pass this time.
  std::string reason;
  POOLCHECK_FIELDS(samples, code, reason)
};

/// Times a case. It is checked first, unless it is the one held. It is then held until a request
/// of another kind.
struct Sample {
  static constexpr std::string_view kName = "sample";
  using Reply = Samples;
  cases::Case item;
  int count = 0;
  POOLCHECK_FIELDS(item, count)
};

struct WrittenOut {
  cases::Case item;
  POOLCHECK_FIELDS(item)
};

/// Asks for the case with its inputs' values and the reference's answer.
struct WriteOut {
  static constexpr std::string_view kName = "literal";
  using Reply = WrittenOut;
  cases::Case item;
  POOLCHECK_FIELDS(item)
};

struct Findings {
  std::vector<Diagnostic> diagnostics;
  POOLCHECK_FIELDS(diagnostics)
};

struct CheckReference {
  static constexpr std::string_view kName = "check_reference";
  using Reply = Findings;
  std::string op;
  POOLCHECK_FIELDS(op)
};

struct Draft {
  std::string text;
  POOLCHECK_FIELDS(text)
};

struct DraftSpec {
  static constexpr std::string_view kName = "draft_spec";
  using Reply = Draft;
  std::string ref_api;
  POOLCHECK_FIELDS(ref_api)
};

}  // namespace poolcheck::protocol
