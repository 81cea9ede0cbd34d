#include "run/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "protocol/worker.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::run {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTickMilliseconds = 20;  // How soon Ctrl-C or a death is noticed.
constexpr std::size_t kTailBytes = 2000;
constexpr int kTailLines = 12;
// A profiler or sanitizer around the child writes its findings when the child exits by itself.
constexpr Seconds kTimeToExit{10};

/// A pipe, not a socket, so that the child can open /dev/stdout. Only the reading end never blocks.
std::pair<Descriptor, Descriptor> output_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Unavailable(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  }
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

Child::Child(const std::vector<std::string>& arguments) {
  auto [socket, channel] = socket_pair();
  auto [output, printed] = output_pipe();
  socket_ = std::move(socket);
  output_ = std::move(output);
  keeper_.emplace(arguments, std::vector<Redirection>{{printed.get(), STDOUT_FILENO},
                                                      {printed.get(), STDERR_FILENO},
                                                      {channel.get(), protocol::kWorkerSocket}});
}

Child::~Child() {
  shutdown(socket_.get(), SHUT_RDWR);
  const auto start = Clock::now();
  while (running() && !interrupted() && !keeper_->ended() && Clock::now() - start < kTimeToExit) {
    read_output();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  kill();
}

std::string Child::exchange(const std::string& line, Seconds limit) {
  read_output();
  // What it printed as it started belongs to the first request.
  if (std::exchange(has_been_asked_, true)) printed_.clear();
  const std::string request = line + '\n';
  std::string_view unsent = request;
  std::string reply;
  const auto start = Clock::now();
  while (!reply.ends_with('\n')) {
    if (interrupted()) {
      kill();
      throw Interrupted();
    }
    if (pump(unsent, reply)) continue;
    const std::optional<int> status = running() ? keeper_->ended() : SIGKILL;
    if (!status && Clock::now() - start < limit) continue;
    kill();
    read_output();
    throw ChildLost(
        status ? describe_end(*status) : fmt::format("gave no answer in {:.1f} s", limit.count()),
        /*hung=*/!status);
  }
  read_output();
  return reply;
}

bool Child::pump(std::string_view& unsent, std::string& reply) {
  const auto wanted = static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 2> watched{{{socket_.get(), wanted, 0}, {output_.get(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), kTickMilliseconds);
  read_output();
  if (!unsent.empty()) {
    const ssize_t sent =
        send(socket_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) unsent.remove_prefix(sent);
  }
  std::array<char, 1 << 16> buffer;
  const ssize_t received = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (received > 0) reply.append(buffer.data(), received);
  // poll() does not wait on an end that is closed.
  if (received <= 0 && ((watched[0].revents | watched[1].revents) & POLLHUP) != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return received > 0;
}

void Child::read_output() {
  // One read empties a pipe; a loop might never catch up with a kernel that prints for ever.
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count > 0) printed_.append(buffer.data(), count);
  if (printed_.size() > kTailBytes) printed_.erase(0, printed_.size() - kTailBytes);
}

std::size_t Child::resident_bytes() const {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  if (running())
    std::ifstream(fmt::format("/proc/{}/statm", keeper_->program())) >> mapped_pages >>
        resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

std::string Child::output_tail() const {
  std::string text = printed_.substr(0, printed_.find_last_not_of(" \r\n") + 1);
  int lines = 0;
  for (std::size_t index = text.size(); index-- > 0;) {
    if (text[index] == '\n' && ++lines == kTailLines) return text.substr(index + 1);
  }
  return text;
}

}  // namespace poolcheck::run
