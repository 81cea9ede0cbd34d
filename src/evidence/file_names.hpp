#pragma once

// How evidence names and fingerprints a file, so that both are the same in every clone.

#include <filesystem>
#include <string>

#include "spec/model.hpp"

namespace poolcheck::evidence {

/// The real folder from which the op's files are named.
std::filesystem::path spec_folder(const spec::OpSpec& op);

/// The way from `folder`, a real path, to the file. A link on the way down stays a link, since
/// where it leads may differ between clones.
std::string name_from(const std::filesystem::path& folder, const std::filesystem::path& file);

bool lies_in(const std::filesystem::path& folder, const std::filesystem::path& file);

/// Of the content, whichever line endings it has. Throws UsageError if it cannot be read.
std::string fingerprint_file(const std::filesystem::path& file);
/// Empty if there is no such file.
std::string fingerprint_if_present(const std::filesystem::path& file);

/// A shared library, such as `a.so` or `liba.so.1`.
bool is_library(const std::filesystem::path& file);

}  // namespace poolcheck::evidence
