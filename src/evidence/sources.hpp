#pragma once

// The files that `check.sources` stands for.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace poolcheck::evidence {

/// The files among `roots`, those in its folders, and all that they reach by `#include "..."`,
/// named from `folder`. Build products and backups in a folder are left out, and so is what
/// `ignored` names. Throws UsageError if one cannot be read.
std::set<std::string> source_files(const std::filesystem::path& folder,
                                   const std::vector<std::filesystem::path>& roots,
                                   const std::vector<std::filesystem::path>& ignored);

}  // namespace poolcheck::evidence
