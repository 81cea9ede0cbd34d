#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/process.hpp"

namespace poolcheck::check {

/// Lines of text, both ways, over a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// False if the other end has gone.
  [[nodiscard]] bool send(const std::string& message) const;
  /// The next line, or nothing if the other end has gone.
  std::optional<std::string> receive();

 private:
  Descriptor socket_;
  std::string pending_;
};

}  // namespace poolcheck::check
