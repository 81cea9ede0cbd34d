#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "evidence/loaded.hpp"
#include "evidence/stamp.hpp"
#include "report/result.hpp"

namespace poolcheck::evidence {

struct Entry {
  report::CaseResult result;
  std::uint64_t seed = 0;  ///< The run's `--seed`.
  /// For a failure: the case passed after an edit, so it counts only if this record's code is back.
  bool passed_later = false;
};

/// A record is saved with one digest of its stamp, its loaded files and all its results. Lines that
/// a merge takes from two records match neither's digest.
enum class Digest : std::uint8_t { matches, differs, absent };

/// Results of one build of a kernel on one model of device, from one run or from several.
struct Record {
  Stamp stamp;
  Loaded loaded;
  report::Device device;  ///< With the versions of the latest run.
  bool complete = false;  ///< It had every required case when it was written.
  bool of_spec = false;   ///< The spec then named this kernel and reference.
  Digest digest = Digest::matches;
  std::vector<Entry> entries;

  [[nodiscard]] bool from_gpu() const { return device.kind == "cuda"; }
};

/// One op's file.
struct Evidence {
  std::string op;
  std::vector<Record> records;  ///< The newest is last.
};

std::filesystem::path evidence_file(const std::filesystem::path& folder, const std::string& op);
bool is_evidence_file(const std::filesystem::path& file);

/// Throws UsageError, naming the file and what is wrong with it.
Evidence read_evidence(const std::filesystem::path& file);
/// The op's evidence in the folder; it has no records if there is no file.
Evidence read_evidence(const std::filesystem::path& folder, const std::string& op);
void write_evidence(const std::filesystem::path& folder, const Evidence& evidence);

/// The kernel answered that it does not support the case.
bool is_unsupported(const report::CaseResult& result);
/// The kernel or its reference failed. A cost that differs from the spec's is no such failure.
bool is_failure(const report::CaseResult& result);
/// The case was not tried, so it says nothing of the kernel.
bool is_untried(const report::CaseResult& result);
/// A generated case that no run could judge: the spec waives it, the reference refuses it, or any
/// answer would pass.
bool is_excused(const report::CaseResult& result);

/// The required cases that the record has neither tried nor excused.
std::vector<std::string> missing_cases(const Record& record,
                                       const std::vector<cases::Case>& required);

/// The result with its cost held to the spec anew, whatever the run made of it.
report::CaseResult rejudged(report::CaseResult result, const spec::CheckSettings& check,
                            bool strict);

}  // namespace poolcheck::evidence
