#pragma once

// What the compiler and Python really used for an op, and whether it still is as it was.

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "evidence/stamp.hpp"
#include "report/result.hpp"

namespace poolcheck::evidence {

struct LoadedFile {
  std::string fingerprint;  ///< Empty for a file that the run itself wrote.
  bool untracked = false;   ///< Another clone may lack it: git ignores it, or it lies outside.
  std::string outside;      ///< For a file outside the repository: its absolute path.
};

struct Loaded {
  std::map<std::string, LoadedFile> files;  ///< Named as a stamp's sources are, and none of those.
  std::set<std::string> namesakes;          ///< See namesakes.hpp.
  /// The fingerprint of each library that `check.sources` stands for.
  std::map<std::string, std::string> libraries;
  std::map<std::string, std::string> packages;
  std::vector<std::string> flags;
  bool kernel_is_reference = false;
};

/// A time by the file system's clock, which on a network is not this machine's.
using FileTime = std::chrono::nanoseconds;

/// When the file was last written, renamed or replaced. The latest possible time if it is gone.
FileTime changed_at(const std::filesystem::path& file);

/// Adds a later result's report to those before it.
void accumulate(report::Provenance& all, const report::Provenance& more);

/// Names and fingerprints what the worker reported. A file of the repository that changed after
/// `run_began` is added to `edited`, since what was loaded from it is not known.
Loaded fingerprint_provenance(const spec::OpSpec& op, const Stamp& stamp,
                              const report::Provenance& used,
                              const std::filesystem::path& evidence_folder, FileTime run_began,
                              std::vector<std::string>& edited);

/// Whether two runs of unchanged files ran the same code. Either may have loaded more, as cases
/// import what they need; but not another file of the same name, nor with other flags or packages.
bool same_build(const Loaded& one, const Loaded& other);
void add_to(Loaded& loaded, const Loaded& more);

struct FileChanges {
  std::vector<std::string> changed;  ///< In words: `a.py`, `b.py is gone`.
  std::vector<std::string> unseen;   ///< Untracked files that this machine cannot check.
};

/// Holds the loaded files against the disk. It runs nothing.
FileChanges compare_with_disk(const spec::OpSpec& op, const Stamp& stamp, const Loaded& loaded);

}  // namespace poolcheck::evidence
