#include "harness/free_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "base/errors.hpp"

namespace poolcheck::harness {
namespace {

namespace fs = std::filesystem;

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// The number after `key`, or the file's first word if there is no key.
std::optional<double> read_number(const fs::path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct CgroupVersion {
  std::string_view marker;  ///< What precedes the group's path in /proc/self/cgroup.
  const char* mount;
  const char* limit;
  const char* usage;
  const char* reclaimable;
};

constexpr CgroupVersion kCgroupVersions[] = {
    {"::/", "sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"},
};

double room_in(const fs::path& mount, fs::path group, const CgroupVersion& version) {
  double room = kUnlimited;
  for (;; group = group.parent_path()) {
    const fs::path folder = mount / group;
    if (const auto limit = read_number(folder / version.limit)) {
      room =
          std::min(room, *limit - read_number(folder / version.usage).value_or(0) +
                             read_number(folder / "memory.stat", version.reclaimable).value_or(0));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

double available_host_bytes(const fs::path& root) {
  double room = read_number(root / "proc/meminfo", "MemAvailable:").value_or(kUnlimited) * 1024;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const CgroupVersion& version : kCgroupVersions) {
      const std::size_t found = line.find(version.marker);
      if (found == std::string::npos) continue;
      const std::string group = line.substr(found + version.marker.size());
      room = std::min(room, room_in(root / version.mount, group, version));
    }
  }
  return room;
}

void require_room(double needed, double available, const char* memory) {
  constexpr double kGibibyte = 1 << 30;
  if (needed <= available) return;
  throw OutOfMemory(fmt::format("needs about {:.1f} GiB of {} memory, and {:.1f} GiB are free",
                                needed / kGibibyte, memory, available / kGibibyte));
}

}  // namespace poolcheck::harness
