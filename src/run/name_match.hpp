#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace poolcheck::run {

/// The name itself, or a shell glob over it.
bool matches(const std::string& pattern, const std::string& name);

/// Whether any pattern matches. No patterns select everything.
bool selects(const std::vector<std::string>& patterns, const std::string& name);

/// The first few names, with commas between.
std::string listed(const std::vector<std::string>& names);

/// "no op 'X'; did you mean 'Y'?", or with the choices if none is near.
std::string unknown_name(std::string_view kind, const std::string& name,
                         std::vector<std::string> known);

/// Throws UsageError for the first pattern that matches no known name.
void require_matches(std::string_view kind, const std::vector<std::string>& patterns,
                     const std::vector<std::string>& known);

}  // namespace poolcheck::run
