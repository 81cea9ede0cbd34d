#include "base/device_choice.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/errors.hpp"

namespace poolcheck {

DeviceChoice::DeviceChoice(const std::string& text) : DeviceChoice(parse_device(text)) {}

DeviceChoice parse_device(std::string_view text) {
  if (text == "auto") return {DeviceChoice::Kind::automatic};
  if (text == "cpu") return {DeviceChoice::Kind::cpu};
  if (text == "cuda") return {DeviceChoice::Kind::cuda};
  constexpr std::string_view kPrefix = "cuda:";
  int index = -1;
  const char* end = text.data() + text.size();
  if (!text.starts_with(kPrefix) ||
      std::from_chars(text.data() + kPrefix.size(), end, index).ptr != end || index < 0) {
    throw UsageError(fmt::format("no device '{}': give auto, cpu, cuda or cuda:N", text));
  }
  return {DeviceChoice::Kind::cuda, index};
}

std::string to_string(DeviceChoice device) {
  if (device.kind == DeviceChoice::Kind::cuda) return fmt::format("cuda:{}", device.index);
  return device.kind == DeviceChoice::Kind::cpu ? "cpu" : "auto";
}

}  // namespace poolcheck
