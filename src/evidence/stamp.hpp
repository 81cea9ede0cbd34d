#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/precision.hpp"
#include "cases/case.hpp"
#include "report/result.hpp"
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

/// What a result depends on, as far as that is known before anything runs; `Loaded` has the rest.
/// Files are named from the spec's folder, so it is the same in every clone.
struct Stamp {
  Subject subject;
  std::string spec;                            ///< The entry's fingerprint.
  std::map<std::string, std::string> sources;  ///< The fingerprint of each file that is named.
  std::string suite;                           ///< Of the required cases.
  std::string options;                         ///< Of NVRTC's options, for a built-in kernel.
  int rules = 0;

  bool operator==(const Stamp&) const = default;
};

/// False for `builtin`, `torch`, `torch.compile` and none.
bool names_a_file(const std::string& kernel);
/// FILE of FILE[:symbol].
std::filesystem::path file_of(const std::string& kernel);

/// The cases that the gate asks for: the declared ones, then the quick generated ones.
std::vector<cases::Case> required_cases(const spec::OpSpec& op);
std::string fingerprint_suite(const std::vector<cases::Case>& required);

/// The spec's own kernel and reference.
Subject subject_of(const spec::OpSpec& op);
/// As a stamp has it, and back again.
Subject portable(const spec::OpSpec& op, const Subject& subject);
Subject located(const spec::OpSpec& op, const Subject& subject);

/// Whether the kernel and the reference are one function of one file, or of its copy.
bool is_own_reference(const spec::OpSpec& op, const Subject& subject);

/// The folder from which `check.sources` are named. It is the spec's, except for a copy of a
/// built-in op's spec, whose sources come with poolcheck.
std::filesystem::path sources_folder(const spec::OpSpec& op);
/// The files of `check.sources`, named from `sources_folder`. Nothing in `evidence_folder` counts.
std::vector<std::string> further_sources(const spec::OpSpec& op,
                                         const std::filesystem::path& evidence_folder);

/// Throws UsageError if a source cannot be read.
Stamp take_stamp(const spec::OpSpec& op, const Subject& subject,
                 const std::vector<cases::Case>& required,
                 const std::filesystem::path& evidence_folder);

/// For `Shard::loaded`: the fingerprint of each file that the results loaded, under "OP FILE".
std::map<std::string, std::string> fingerprint_loaded(const spec::OpSpec& op,
                                                      std::span<const report::CaseResult> results);

}  // namespace poolcheck::evidence
