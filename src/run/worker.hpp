#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol/worker.hpp"
#include "run/child.hpp"

namespace poolcheck::run {

using WorkerOptions = protocol::Start;
using Machine = protocol::Started;

/// The kernel under test and what it is held against.
struct LoadRequest {
  std::string op;
  std::string kernel;     ///< As parse_kernel takes it.
  std::string reference;  ///< FILE.py:fn; empty for the spec's.
};

/// The worker answered that a request failed, as for a kernel that does not compile.
class RequestFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A case that was being timed did not pass this time.
class SampleFailed : public RequestFailed {
 public:
  SampleFailed(Code code, const std::string& reason) : RequestFailed(reason), code_(code) {}
  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

/// The client of one `poolcheck-worker` process. Every request may throw RequestFailed, UsageError
/// or Unavailable (the worker's own refusals), ChildLost, or Interrupted.
class Worker {
 public:
  /// Throws Unavailable, with the remedy, if this build has no worker or it cannot start.
  explicit Worker(WorkerOptions options);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  /// False after a crash, a hang or a CUDA fault: start another.
  [[nodiscard]] bool usable() const { return child_->running(); }
  /// Call between ops. True once it holds much more memory than it did after its first op.
  bool has_outgrown_itself();
  /// The text, followed by the last lines that the worker printed during the latest request.
  [[nodiscard]] std::string with_output(const std::string& text) const;

  /// Compiles and loads the kernel, and prepares it for these cases. Two native libraries in one
  /// process would share symbols, so a second one gets a new process.
  void load(const LoadRequest& subject, const std::vector<cases::Case>& cases, Seconds limit);

  struct RunFlags {
    bool values = false;   ///< Return the outputs' values.
    bool measure = false;  ///< Measure it although it is no declared workload.
    bool keep = false;  ///< If it passes, hold it for `sample`, and give back the GPU's counters.
    int threads = 0;    ///< The most that LibTorch may use. 0 is its default.
  };
  report::CaseResult run(const cases::Case& item, RunFlags flags, Seconds limit);

  /// Calls the kernel with no reference and no verdict, so that it fills its caches.
  void warm_up(const cases::Case& item, Seconds limit);

  /// Times `count` calls. The case is checked first, unless the worker still holds it from `run` or
  /// from the last `sample`. Throws SampleFailed.
  std::vector<cost::TimeSample> sample(const cases::Case& item, int count, Seconds limit);

  /// The case with its inputs' values and the reference's answer written out.
  cases::Case literal(const cases::Case& item, Seconds limit);

  std::vector<Diagnostic> check_reference(const std::string& op);
  std::string draft_spec(const std::string& ref_api);

  /// Starting, compiling and the like are slow on a cold machine, and are no kernel's hang.
  static constexpr Seconds kSetUpLimit{600};

 private:
  void start();
  template <class Request>
  typename Request::Reply ask(const Request& request, Seconds limit);

  WorkerOptions options_;
  std::optional<Child> child_;
  Machine machine_;
  std::filesystem::path native_file_;  ///< The one that this process has loaded, if any.
  bool has_loaded_ = false;
  std::optional<std::size_t> bytes_after_first_op_;
};

}  // namespace poolcheck::run
