#include "gpu/device_cache.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "gpu/device.hpp"

namespace poolcheck::gpu {

DeviceCache::DeviceCache(std::string_view folder, const Source& kernels) {
  const DeviceInfo& device = current_device();
  folder_ = cache_dir() / folder /
            fmt::format("{}-{}-{}", device.id, device.driver_version, content_key(kernels));
}

std::string DeviceCache::read(const std::string& key) const {
  return std::filesystem::exists(folder_ / key) ? read_file(folder_ / key) : "";
}

void DeviceCache::write(const std::string& key, std::string_view value) const {
  write_file_atomically(folder_ / key, value);
}

}  // namespace poolcheck::gpu
