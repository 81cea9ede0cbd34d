#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gpu/jit.hpp"

namespace poolcheck::gpu {

/// Keeps what was measured with some kernels for later workers and runs. An entry holds for one
/// GPU, one driver and one text of those kernels.
class DeviceCache {
 public:
  DeviceCache(std::string_view folder, const Source& kernels);

  /// Empty if there is no such entry.
  [[nodiscard]] std::string read(const std::string& key) const;
  void write(const std::string& key, std::string_view value) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace poolcheck::gpu
