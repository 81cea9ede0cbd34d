#include "base/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

namespace poolcheck {

bool Channel::send(const std::string& message) const {
  const std::string line = message + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::receive() {
  std::size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    std::array<char, 1 << 16> chunk;
    const ssize_t received = read(socket_.get(), chunk.data(), chunk.size());
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return std::nullopt;
    pending_.append(chunk.data(), received);
    end = pending_.find('\n', pending_.size() - received);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

void Channel::exit_when_closed() const {
  std::thread([socket = pollfd{.fd = socket_.get()}]() mutable {
    while (poll(&socket, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
}

}  // namespace poolcheck
