#pragma once

// Results as a GPU would give them, made up for tests that have none.

#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <string>
#include <vector>

#include "evidence/recorder.hpp"
#include "report/result.hpp"
#include "support/support.hpp"

namespace poolcheck::test {

inline auto has(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }

std::size_t occurrences(const std::string& text, const std::string& part);

report::Device test_gpu(const std::string& name = "Test GPU");

/// Gives the result a time, and counters that read these multiples of its prediction.
void measure(report::CaseResult& result, double us, double bytes = 1, double flops = 1);
void make_wrong(report::CaseResult& result);
void make_skipped(report::CaseResult& result, Code code);

/// A declared case that passed in `us`. Cases of one label have one shape.
report::CaseResult timed_case(const std::string& op, int workload, const std::string& label,
                              double us);
report::CaseResult generated_case(const std::string& op, const std::string& id);
/// On `test_gpu`, with the cases numbered.
report::Report run_of(std::vector<report::CaseResult> cases);

/// What `Library::record` pretends that `run --record` did.
struct Recording {
  std::string op = "Max";
  report::Device device = test_gpu();
  evidence::Subject subject;  ///< The spec's where empty.
  std::uint64_t seed = 0;
  bool measured = true;
  std::function<bool(const cases::Case&)> only = [](const cases::Case&) { return true; };
  std::function<void(report::CaseResult&)> alter = [](report::CaseResult&) {};
};

/// A copy of data/library: the implemented ops Max and Min, the spec-only Next, and their kernels.
class Library {
 public:
  Library();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, const std::string& content) const;
  /// Replaces the first `from`, which must be there.
  void edit(const std::string& name, const std::string& from, const std::string& to) const;
  void edit_spec(const std::string& from, const std::string& to) const;

  void record(const Recording& recording = {}) const;
  /// The real program.
  [[nodiscard]] ProgramResult gate(std::vector<std::string> options = {}) const;
  /// "Max: evidence-stale; exit 1": each finding of `gate` about an op, and its exit status.
  [[nodiscard]] std::string verdict(std::vector<std::string> options = {}) const;

 private:
  TempDir folder_;
};

}  // namespace poolcheck::test
