#pragma once

#include <cstddef>
#include <filesystem>

namespace poolcheck {

/// The cores that this process may run on, within its control group's quota.
std::size_t usable_cores(const std::filesystem::path& cpu_max = "/sys/fs/cgroup/cpu.max");

}  // namespace poolcheck
