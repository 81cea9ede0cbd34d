#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace poolcheck {

/// Throws UsageError, with the path and the cause.
std::string read_file(const std::filesystem::path& path);

/// Readers see the old file or the whole new one. Makes the folder. Throws UsageError.
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

/// As `write_file_atomically`, but it replaces nothing: throws UsageError if the path already holds
/// other content. An empty file, as `mktemp` makes, may be filled.
void write_new_file(const std::filesystem::path& path, std::string_view content);

/// $POOLCHECK_CACHE, else $XDG_CACHE_HOME/poolcheck, else ~/.cache/poolcheck.
std::filesystem::path cache_dir();

/// The folder that holds bin/, lib/, include/ and share/poolcheck/, built or installed.
std::filesystem::path install_root();

/// 16 hex digits that are the same on every machine. It guards against mistakes, not forgery.
std::string fingerprint(std::string_view content);

}  // namespace poolcheck
