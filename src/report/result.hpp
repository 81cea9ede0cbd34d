#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call.hpp"
#include "base/diagnostic.hpp"
#include "base/json_fwd.hpp"
#include "base/outcome.hpp"
#include "base/precision.hpp"
#include "cost/assess.hpp"
#include "report/accuracy.hpp"

namespace poolcheck::report {

/// The version of saved reports and evidence. Adding a key does not raise it.
inline constexpr int kSchema = 1;

/// Raise it when a kernel that passed could now fail: older evidence then goes stale.
inline constexpr int kJudgingRulesVersion = 3;

/// What building and running a kernel, its reference and its `check.inputs` really used.
struct Provenance {
  std::vector<std::string> files;               ///< Absolute. None is of an installed package.
  std::map<std::string, std::string> packages;  ///< Each installed package's version.
  std::vector<std::string> flags;               ///< The compiler's, with no path of this machine.
  bool kernel_is_reference = false;             ///< Both names lead to one function.
};

/// A kernel's time beside the first kernel's, from samples that they took in turns.
struct TimeComparison {
  cost::Timing time;
  double speedup = 1;  ///< The first kernel's time over this one's.
  double noise_us = 0;
  std::string verdict;  ///< `faster`, `slower` or `same`; `baseline` for the first kernel.
};

/// A case's place in a `--sweep`.
struct SweepPoint {
  std::string name;
  Literal value;
};

struct CaseResult {
  std::string op;
  std::string id;
  int position = 0;  ///< Among the whole run's cases, before any sharding; from 0.
  std::optional<int> workload;
  std::string label;
  Dtype dtype = Dtype::float32;
  Status status = Status::error;
  Code code = Code::none;
  std::string reason;
  bool expected_rejection = false;  ///< A `replay` case that asked to be rejected.
  std::string kernel;               ///< As `--kernel` or the spec names it.
  std::string path;                 ///< The kernel's own note of the path that it took.
  std::optional<Call> call;
  std::vector<OutputResult> outputs;
  std::optional<Precision> precision;          ///< The tightest level that the kernel met.
  std::optional<Precision> precision_allowed;  ///< The loosest that it was held to.
  ErrorKind error_kind = ErrorKind::none;
  std::string reference_on_cpu;  ///< Why the GPU could not run the reference.
  std::optional<Prediction> predicted;
  std::optional<double> predicted_us;  ///< From `roofline` with a saved profile.
  cost::Cost cost;
  cost::Assessment assessment;
  std::string excuse;       ///< The spec's reason for a cost that differs; see `hold_to_spec`.
  std::string rerun;        ///< For a failure: the command that reruns it.
  std::string smallest;     ///< For a failure: the smallest call that still fails, in words.
  std::string replay_file;  ///< Where that call is saved.
  std::map<std::string, double> phase_seconds;  ///< Where the worker's time went.
  std::optional<Provenance> loaded;             ///< Set where it has grown since the last result.
  std::optional<int> kernel_index;              ///< Among several `--kernel` flags, from 0.
  std::optional<TimeComparison> comparison;
  std::optional<SweepPoint> sweep;
  bool backward =
      false;  ///< `--backward`: gradients were checked, and the cost is the backward pass's.
};

struct Device {
  std::string kind;  ///< `cuda` or `cpu`.
  std::string name;
  std::map<std::string, std::string> versions;  ///< driver, cuda, libtorch, poolcheck.
  std::optional<cost::Ceilings> ceilings;
};

struct Shard {
  int index = 1;  ///< From 1.
  int count = 1;
  /// The same for the shards of one run and for no others: a `fingerprint` of every case of the
  /// whole run, with its op's fingerprint, its kernel's sources and its seed.
  std::string plan;
  std::map<std::string, std::string> loaded;  ///< "OP FILE" to each loaded file's fingerprint.
};

/// What `gate` found of one op.
struct OpVerdict {
  std::string op;
  std::string status;   ///< The spec's: `implemented` or `spec-only`.
  std::string verdict;  ///< `pass`, or the code of its gravest finding.
  int cases = 0;        ///< Those that passed, in the evidence that was judged.
  std::string device;
};

/// One case's time in the two runs of `compare`.
struct TimeChange {
  std::string op;
  std::string label;
  Dtype dtype = Dtype::float32;
  double old_us = 0;
  double new_us = 0;
  double noise_us = 0;
  std::string verdict;  ///< `slower`, `faster` or `same`.
};

struct Report {
  std::string command;  ///< `validate`, `roofline`, `run`, `replay`, `gate` or `compare`.
  std::optional<Device> device;
  std::optional<Shard> shard;
  bool interrupted = false;
  int cases_not_reached = 0;  ///< Because it was interrupted.
  bool strict = false;        ///< `--strict` was given.
  int ops_checked = 0;        ///< For the summary of `validate`.
  int cases_compared = 0;     ///< Those that both runs of `compare` executed.
  std::vector<Diagnostic> diagnostics;
  std::vector<CaseResult> cases;
  std::vector<OpVerdict> ops;       ///< From `gate`.
  std::vector<TimeChange> changes;  ///< From `compare`.
};

std::string_view name(Status status);
std::string_view name(Severity severity);

void to_json(Json& json, const CaseResult& result);
void from_json(const Json& json, CaseResult& result);
void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);
void to_json(Json& json, const Report& report);
void from_json(const Json& json, Report& report);

}  // namespace poolcheck::report

namespace poolcheck {

void to_json(Json& json, const Diagnostic& diagnostic);
void from_json(const Json& json, Diagnostic& diagnostic);

}  // namespace poolcheck
