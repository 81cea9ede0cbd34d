#pragma once

// A user's kernel library in a temporary folder.

#include <functional>
#include <string>
#include <vector>

#include "evidence/recorder.hpp"
#include "report/samples.hpp"

namespace poolcheck::test {

/// What `Library::record` pretends that `run --record` did.
struct Recording {
  std::string op = "Max";
  report::Device device = test_gpu();
  evidence::Subject subject;  ///< The spec's where empty.
  std::uint64_t seed = 0;
  bool measured = true;
  /// What the worker says it loaded beside the kernel's file, named from the library.
  std::vector<std::string> loads = {"kernels/larger.cuh"};
  report::Provenance used;  ///< The rest of what it says.
  std::function<bool(const cases::Case&)> only = [](const cases::Case&) { return true; };
  std::function<void(report::CaseResult&)> alter = [](report::CaseResult&) {};
};

/// A copy of data/library: the implemented ops Max and Min, the spec-only Next, and their kernels.
class Library {
 public:
  /// `data` names another folder of data/ to copy.
  explicit Library(const std::string& data = "library");

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, const std::string& content) const;
  /// Replaces the first `from`, which must be there.
  void edit(const std::string& name, const std::string& from, const std::string& to) const;
  void edit_spec(const std::string& from, const std::string& to) const;

  /// Gives the recorder's findings: "error: not recorded: ...".
  std::string record(const Recording& recording = {}) const;
  /// The real program.
  [[nodiscard]] ProgramResult gate(std::vector<std::string> options = {}) const;
  /// "Max: evidence-stale; exit 1": each finding of `gate` about an op, and its exit status.
  [[nodiscard]] std::string verdict(std::vector<std::string> options = {}) const;

  /// The real `run --record` on the CPU, in the library's folder, with these NAME=VALUE set.
  ProgramResult run(std::vector<std::string> options = {},
                    std::vector<std::string> variables = {}) const;
  /// `verdict`, on a copy of the evidence that says it is from a GPU.
  [[nodiscard]] std::string verdict_as_if_gpu() const;
  /// Runs a program in the library's folder.
  ProgramResult shell(std::vector<std::string> command) const;

 private:
  TempDir folder_;
};

inline const std::string kPassed = "exit 0";
inline const std::string kMaxStale = "Max: evidence-stale; exit 1";
inline const std::string kMaxFailing = "Max: evidence-failing; exit 1";
inline const std::string kMaxEvidence = "reports/Max.evidence.json";
inline const std::string kRow = "workload-1-float16";

inline bool is_declared(const cases::Case& item) { return item.workload.has_value(); }
inline bool is_row(const cases::Case& item) { return item.id == kRow; }

/// Alters the results of one case.
inline auto on(const std::string& id, const std::function<void(report::CaseResult&)>& alter) {
  return [=](report::CaseResult& result) {
    if (result.id == id) alter(result);
  };
}

/// Max and Min have passing evidence.
struct Proven : Library {
  Proven() {
    record({.op = "Max"});
    record({.op = "Min", .loads = {}});
  }
};

}  // namespace poolcheck::test
