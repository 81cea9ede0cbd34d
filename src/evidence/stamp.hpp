#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/precision.hpp"
#include "cases/case.hpp"
#include "spec/model.hpp"

namespace poolcheck::evidence {

/// What ran for an op, spelt as the spec or `--kernel` and `--reference` spell it.
struct Subject {
  std::string kernel;
  std::string reference;  ///< Empty for LibTorch.
  /// `--precision`. A stamp keeps it only if it is looser than the spec's.
  std::optional<Precision> precision;

  bool operator==(const Subject&) const = default;
};

/// All that a result depends on, the device aside. Files are named from the spec's folder, so it
/// is the same in every clone.
struct Stamp {
  Subject subject;
  std::string spec;                            ///< The entry's fingerprint.
  std::map<std::string, std::string> sources;  ///< Each file's fingerprint.
  std::string suite;                           ///< Of the required cases.
  int rules = 0;

  bool operator==(const Stamp&) const = default;
};

/// False for `builtin`, `torch` and none.
bool names_a_file(const std::string& kernel);
/// FILE of FILE[:symbol].
std::filesystem::path file_of(const std::string& kernel);

/// The cases that the gate asks for: the declared ones, then the quick generated ones.
std::vector<cases::Case> required_cases(const spec::OpSpec& op);

/// The spec's own kernel and reference.
Subject subject_of(const spec::OpSpec& op);
/// As a stamp has it, and back again.
Subject portable(const spec::OpSpec& op, const Subject& subject);
Subject located(const spec::OpSpec& op, const Subject& subject);

/// Nothing in `evidence_folder` counts as a source. Throws UsageError if a source cannot be read.
Stamp take_stamp(const spec::OpSpec& op, const Subject& subject,
                 const std::vector<cases::Case>& required,
                 const std::filesystem::path& evidence_folder);

/// For a kernel that comes as a library: a source that changed after it was built. Else empty.
std::string source_newer_than_library(const spec::OpSpec& op, const Stamp& stamp);

}  // namespace poolcheck::evidence
