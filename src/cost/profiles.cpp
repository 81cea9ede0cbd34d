#include "cost/profiles.hpp"

#include <filesystem>

namespace poolcheck::cost {

const std::map<std::string, std::string_view>& shipped_profiles() {
  static const auto profiles = [] {
    const std::map<std::filesystem::path, std::string_view> files{
#include "profiles.inc"
    };
    std::map<std::string, std::string_view> by_name;
    for (const auto& [path, text] : files) by_name[path.stem()] = text;
    return by_name;
  }();
  return profiles;
}

}  // namespace poolcheck::cost
