#pragma once

#include <map>
#include <string>
#include <string_view>

namespace poolcheck::cost {

/// The files of profiles/, by their names without `.json`. Each is the JSON of `poolcheck doctor`.
const std::map<std::string, std::string_view>& shipped_profiles();

}  // namespace poolcheck::cost
