#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/keeper.hpp"

namespace poolcheck::run {

using Seconds = std::chrono::duration<double>;

/// The child died or did not answer in time. It has been ended, with all that it started.
class ChildLost : public std::runtime_error {
 public:
  ChildLost(const std::string& message, bool hung) : std::runtime_error(message), hung_(hung) {}
  [[nodiscard]] bool hung() const { return hung_; }

 private:
  bool hung_;
};

/// A program that answers each line on its descriptor 3 with one line. Neither it nor any process
/// that it starts outlives this object, or this process, however that ends.
class Child {
 public:
  /// Throws Unavailable if the program cannot start.
  explicit Child(const std::vector<std::string>& arguments);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Throws ChildLost or Interrupted.
  std::string exchange(const std::string& line, Seconds limit);

  /// The last lines that it printed during the latest exchange.
  [[nodiscard]] std::string output_tail() const;
  [[nodiscard]] bool running() const { return keeper_.has_value(); }
  /// Its resident memory, or 0 once it has ended.
  [[nodiscard]] std::size_t resident_bytes() const;
  void kill() { keeper_.reset(); }

 private:
  /// Waits a moment, then moves what bytes it can each way. True if some reply came.
  bool pump(std::string_view& unsent, std::string& reply);
  void read_output();

  Descriptor socket_;
  Descriptor output_;
  std::optional<Keeper> keeper_;
  std::string printed_;
  bool has_been_asked_ = false;
};

}  // namespace poolcheck::run
