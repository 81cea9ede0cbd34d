#pragma once

// Kernels that come as a built library. The gate sees only their sources, so recording must make
// sure that the library was built from those.

#include <filesystem>
#include <optional>

#include "base/diagnostic.hpp"
#include "evidence/evidence.hpp"

namespace poolcheck::evidence {

/// The kernel's library if `check.sources` stands for it, as for `builtin`. Else empty.
std::filesystem::path kernel_library(const spec::OpSpec& op, const Subject& subject);

/// Whether `check.sources` names files that a compiler would read.
bool names_library_sources(const spec::OpSpec& op, const std::filesystem::path& evidence_folder);

/// An error if the record's libraries were built before a source's last edit. A warning if an edit
/// since the `earlier` evidence left them as they were, as that of a comment may.
std::optional<Diagnostic> check_libraries(const spec::OpSpec& op, const Record& record,
                                          const Evidence& earlier,
                                          const std::filesystem::path& evidence_folder);

}  // namespace poolcheck::evidence
