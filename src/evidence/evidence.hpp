#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "evidence/stamp.hpp"
#include "report/result.hpp"

namespace poolcheck::evidence {

struct Entry {
  report::CaseResult result;
  std::uint64_t seed = 0;  ///< The run's `--seed`.
};

/// Results that share a stamp and a model of device, from one run or from several.
struct Record {
  Stamp stamp;
  report::Device device;  ///< With the versions of the latest run.
  bool complete = false;  ///< It had every required case when it was written.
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
/// The case was not tried, so it says nothing of the kernel.
bool is_untried(const report::CaseResult& result);
/// A generated case that no run could try, since the reference refuses it.
bool is_excused(const report::CaseResult& result);

/// The required cases that the record has neither tried nor excused.
std::vector<std::string> missing_cases(const Record& record,
                                       const std::vector<cases::Case>& required);

/// The result with its cost held to the spec anew, whatever the run made of it.
report::CaseResult rejudged(report::CaseResult result, const spec::CheckSettings& check,
                            bool strict);

}  // namespace poolcheck::evidence
