#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "evidence/stamp.hpp"

namespace poolcheck::evidence {

/// The files that every clone of the user's project has. Only recording asks; the gate needs no
/// git.
class Repository {
 public:
  /// The outermost git work tree around the spec's folder. A tree that was copied to a GPU without
  /// its `.git` is taken to be the least folder that holds the spec, its sources and its evidence.
  Repository(std::filesystem::path spec_folder, const Stamp& stamp,
             const std::filesystem::path& evidence_folder);

  [[nodiscard]] bool holds(const std::filesystem::path& file) const;
  /// Those of the files, named from the spec's folder, that git ignores.
  [[nodiscard]] std::set<std::string> ignored_among(const std::set<std::string>& names) const;

 private:
  std::filesystem::path spec_folder_;
  std::filesystem::path root_;
  bool has_git_ = false;
};

}  // namespace poolcheck::evidence
