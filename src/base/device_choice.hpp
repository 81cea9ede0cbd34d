#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace poolcheck {

/// Where kernels are asked to run.
struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, cpu, cuda };

  DeviceChoice(Kind chosen = Kind::automatic, int gpu = 0) : kind(chosen), index(gpu) {}
  // The text forms, until every caller uses parse_device.
  DeviceChoice(const std::string& text);
  DeviceChoice(const char* text) : DeviceChoice(std::string(text)) {}

  Kind kind = Kind::automatic;
  int index = 0;  ///< Of the GPU.

  bool operator==(const DeviceChoice&) const = default;
};

/// `auto`, `cpu`, `cuda` or `cuda:N`. Throws UsageError.
DeviceChoice parse_device(std::string_view text);
std::string to_string(DeviceChoice device);

}  // namespace poolcheck
