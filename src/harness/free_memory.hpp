#pragma once

#include <filesystem>

namespace poolcheck::harness {

/// The bytes that this process can still touch before the OOM killer acts: the least of the
/// machine's free memory and the room in each control group above it. `root` holds proc/ and sys/.
double available_host_bytes(const std::filesystem::path& root = "/");

/// Throws OutOfMemory, with both figures, unless `needed` bytes fit.
void require_room(double needed, double available, const char* memory);

}  // namespace poolcheck::harness
