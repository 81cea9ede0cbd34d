#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace poolcheck::spec {

struct SpecFiles {
  std::vector<std::filesystem::path> found;   ///< In the order of their names.
  std::vector<std::filesystem::path> hidden;  ///< YAML files that were passed over.
};

/// The path itself, or the YAML files under a folder, through links. Throws UsageError.
SpecFiles spec_files(const std::filesystem::path& path);

/// Stops just past the size limit, since a pipe has no size to ask for. Throws UsageError.
std::string read_up_to_limit(const std::filesystem::path& path);

/// The absolute path without `.` and `..`. A `..` after a link leaves the link's target.
std::filesystem::path normalized(const std::filesystem::path& path);

}  // namespace poolcheck::spec
