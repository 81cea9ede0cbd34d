#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace poolcheck {

/// How much a kernel's arithmetic rounds, the tightest first. docs/judging.md defines each level.
enum class Precision : std::uint8_t { float32, tf32, mixed, native, fp8 };

inline constexpr auto kPrecisionNames =
    std::to_array<std::string_view>({"float32", "tf32", "mixed", "native", "fp8"});

inline std::string_view to_string(Precision level) {
  return kPrecisionNames.at(static_cast<std::size_t>(level));
}

inline std::optional<Precision> parse_precision(std::string_view name) {
  for (std::size_t i = 0; i < kPrecisionNames.size(); ++i) {
    if (kPrecisionNames.at(i) == name) return static_cast<Precision>(i);
  }
  return std::nullopt;
}

}  // namespace poolcheck
