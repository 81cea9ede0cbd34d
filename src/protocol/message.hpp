// What makes a struct a message between processes. A request also has a `kName` and a `Reply`.
#pragma once

#include <string_view>
#include <tuple>

/// Lists the members that are sent. Their names are the keys of the message's JSON object.
#define POOLCHECK_FIELDS(...)                                   \
  static constexpr std::string_view kFields = #__VA_ARGS__;     \
  [[nodiscard]] auto fields() { return std::tie(__VA_ARGS__); } \
  [[nodiscard]] auto fields() const { return std::tie(__VA_ARGS__); }

namespace poolcheck::protocol {

/// The reply to a request that has nothing to tell.
struct Done {
  POOLCHECK_FIELDS()
};

}  // namespace poolcheck::protocol
