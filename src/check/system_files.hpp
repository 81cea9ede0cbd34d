#pragma once

#include <filesystem>

namespace poolcheck::check {

/// Whether the file came with the system, a compiler, the CUDA toolkit or poolcheck, and so is no
/// source of a kernel.
bool is_system_file(const std::filesystem::path& file);

}  // namespace poolcheck::check
