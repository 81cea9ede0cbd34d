#pragma once

// The files that a kernel is made of, found without a compiler or Python.

#include <filesystem>
#include <set>
#include <vector>

namespace poolcheck::evidence {

/// The files, those in the folders, and all that they reach by `#include "..."` or by importing a
/// module that lies beside them. A folder's litter is left out, and so is what `ignored` names.
/// Paths are absolute and normal. Throws UsageError if one cannot be read.
std::set<std::filesystem::path> source_files(const std::vector<std::filesystem::path>& roots,
                                             const std::vector<std::filesystem::path>& ignored);

}  // namespace poolcheck::evidence
