#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/process.hpp"

namespace poolcheck {

/// Lines of text, both ways, over a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// False if the other end has gone.
  [[nodiscard]] bool send(const std::string& message) const;
  /// The next line, or nothing if the other end has gone.
  std::optional<std::string> receive();
  /// Ends this process as soon as the other end has gone, whatever it is doing then.
  void exit_when_closed() const;

 private:
  Descriptor socket_;
  std::string pending_;
};

}  // namespace poolcheck
