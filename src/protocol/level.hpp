#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "cost/readings.hpp"

namespace poolcheck::protocol {

/// As `--measure` spells each cost::Level.
inline constexpr auto kLevelNames = std::to_array<std::string_view>({"none", "time", "all"});

inline std::string_view to_string(cost::Level level) {
  return kLevelNames.at(static_cast<std::size_t>(level));
}

inline std::optional<cost::Level> parse_level(std::string_view name) {
  const auto* found = std::ranges::find(kLevelNames, name);
  if (found == kLevelNames.end()) return std::nullopt;
  return static_cast<cost::Level>(found - kLevelNames.begin());
}

}  // namespace poolcheck::protocol
