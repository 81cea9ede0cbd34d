#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace poolcheck {

/// Runs a program under a small process of its own, the keeper, which inherits all its orphans.
/// The keeper kills every descendant, even one that called setsid, when the program ends, when this
/// object does, or when this process does, even by SIGKILL.
class Keeper {
 public:
  /// Throws Unavailable if the program cannot start.
  Keeper(const std::vector<std::string>& arguments, const std::vector<Redirection>& redirections);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  /// Returns once no descendant is left.
  ~Keeper();

  [[nodiscard]] pid_t program() const { return program_; }
  /// The program's wait status, if it has ended.
  std::optional<int> ended();

 private:
  Descriptor socket_;  ///< The keeper sends the program's id, then its status.
  pid_t keeper_ = 0;
  pid_t program_ = 0;
};

}  // namespace poolcheck
