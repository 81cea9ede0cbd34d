#include "run/name_match.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "report/format.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::run {
namespace {

constexpr std::size_t kNamesShown = 12;

}  // namespace

bool matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool selects(const std::vector<std::string>& patterns, const std::string& name) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return matches(pattern, name);
         });
}

std::string listed(const std::vector<std::string>& names) {
  return report::printable(report::some_of(names, kNamesShown));
}

std::string unknown_name(std::string_view kind, const std::string& name,
                         std::vector<std::string> known) {
  std::set<std::string> seen;
  std::erase_if(known, [&](const std::string& one) { return !seen.insert(one).second; });
  // `MaxPool2d` for `MaxPool2dFwdOp` is a shortening, not a slip.
  std::vector<std::string> longer;
  std::ranges::copy_if(known, std::back_inserter(longer), [&](const std::string& one) {
    return fnmatch((name + "*").c_str(), one.c_str(), FNM_CASEFOLD) == 0;
  });
  const std::string advice =
      longer.size() == 1 ? fmt::format("did you mean '{}'?", longer.front())
      : !longer.empty()  ? fmt::format("did you mean one of {}?", listed(longer))
      : known.empty()    ? "there are none"
                         : spec::did_you_mean(name, known, "there are " + listed(known));
  return fmt::format("no {} '{}'; {}", kind, name, advice);
}

void require_matches(std::string_view kind, const std::vector<std::string>& patterns,
                     const std::vector<std::string>& known) {
  for (const std::string& pattern : patterns) {
    const auto matched = [&](const std::string& name) { return matches(pattern, name); };
    if (std::ranges::none_of(known, matched)) throw UsageError(unknown_name(kind, pattern, known));
  }
}

}  // namespace poolcheck::run
