#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "cases/case.hpp"
#include "report/result.hpp"
#include "run/child.hpp"

namespace poolcheck::run {

struct WorkerOptions {
  std::string device = "auto";   ///< `auto`, `cpu` or `cuda:N`.
  std::string measure = "none";  ///< `none`, `time` or `all`.
  std::vector<std::filesystem::path> specs;
  bool bind_shape_symbols = false;
  std::optional<Precision> precision;  ///< Outranks the specs'.
  bool backward = false;
};

/// What a worker can do. A reason is empty where it can.
struct Machine {
  report::Device device;
  std::string why_no_gpu;
  std::string why_no_times;
  std::string why_no_counters;
};

/// The kernel under test and what it is held against.
struct LoadRequest {
  std::string op;
  std::string kernel;     ///< `builtin`, `torch` or FILE[:symbol].
  std::string reference;  ///< FILE.py:fn; empty for the spec's.
};

/// The worker answered that a request failed, as for a kernel that does not compile.
class RequestFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The client of one `poolcheck-worker` process. Every request may throw RequestFailed, UsageError
/// or Unavailable (the worker's own refusals), ChildLost, or Interrupted.
class Worker {
 public:
  /// Throws Unavailable, with the remedy, if this build has no worker or it cannot start.
  explicit Worker(const WorkerOptions& options);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  /// False after a crash, a hang or a CUDA fault: start another.
  [[nodiscard]] bool usable() const { return child_.running(); }
  /// Call between ops. True once it holds much more memory than it did after its first op.
  bool has_outgrown_itself();
  /// The text, followed by the last lines that the worker printed during the latest request.
  [[nodiscard]] std::string with_output(const std::string& text) const;

  /// Compiles and loads the kernel, and prepares it for these cases.
  void load(const LoadRequest& subject, const std::vector<cases::Case>& cases, Seconds limit);

  struct RunFlags {
    bool values = false;   ///< Return the outputs' values.
    bool measure = false;  ///< Measure it although it is no declared workload.
  };
  report::CaseResult run(const cases::Case& item, RunFlags flags, Seconds limit);

  /// The case with its inputs' values and the reference's answer written out.
  cases::Case literal(const cases::Case& item, Seconds limit);

  std::vector<Diagnostic> check_reference(const std::string& op);
  std::string draft_spec(const std::string& ref_api);

  /// Starting, compiling and the like are slow on a cold machine, and are no kernel's hang.
  static constexpr Seconds kSetUpLimit{600};

 private:
  /// Gives the part of the reply that the JSON pointer names.
  template <class Answer>
  Answer request(const Json& message, const char* pointer, Seconds limit);

  Child child_;
  Machine machine_;
  bool has_loaded_ = false;
  std::optional<std::size_t> bytes_after_first_op_;
};

}  // namespace poolcheck::run
