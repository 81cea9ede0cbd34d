#include "cost/launches.hpp"

#include <cxxabi.h>

#include <cctype>
#include <cstdlib>
#include <map>
#include <memory>

namespace poolcheck::cost {
namespace {

/// `at::native::add<at::Half>` becomes `add<Half>`.
std::string without_namespaces(std::string_view text) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string result;
  while (!text.empty()) {
    if (text.starts_with(kAnonymous)) {
      text.remove_prefix(kAnonymous.size());
    } else if (text.starts_with("::") && !result.ends_with('>') && !result.ends_with(')')) {
      const auto in_name = [](unsigned char byte) {
        return std::isalnum(byte) != 0 || byte == '_';
      };
      while (!result.empty() && in_name(result.back())) result.pop_back();
      text.remove_prefix(2);
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::vector<LaunchCounts> counts_along_timeline(const Cost& cost) {
  if (!cost.time) return {};
  std::map<std::string, std::vector<const LaunchCounts*>> counted;
  for (const LaunchCounts& counts : cost.counters.launches) counted[counts.name].push_back(&counts);
  std::map<std::string, std::size_t> timed;
  for (const Launch& launch : cost.time->timeline) ++timed[launch.name];

  std::map<std::string, std::size_t> seen;
  std::vector<LaunchCounts> result;
  for (const Launch& launch : cost.time->timeline) {
    const auto& same_name = counted[launch.name];
    result.push_back(same_name.size() == timed[launch.name] ? *same_name[seen[launch.name]++]
                                                            : LaunchCounts{launch.name});
  }
  return result;
}

std::string readable_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return symbol;
  std::string text = without_namespaces(demangled.get());
  if (text.starts_with("void ")) text.erase(0, text.find(' ') + 1);
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0 && text.ends_with(')');) {
    depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace poolcheck::cost
