#include "base/keeper.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/errors.hpp"

namespace poolcheck {
namespace {

/// The entries of a folder of /proc whose names are numbers.
std::vector<int> numbers_in(const char* folder) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") == std::string::npos) {
      numbers.push_back(std::stoi(name));
    }
  }
  return numbers;
}

pid_t parent_of(pid_t process) {
  // The file reads `id (name) state parent ...`, and the name may hold anything.
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), text, '\0');
  const std::size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return 0;
  return static_cast<pid_t>(std::strtol(text.c_str() + name_end + 4, nullptr, 10));
}

/// Each child that dies hands its own children to this process, so this goes on until none is left.
void kill_descendants() {
  for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped > 0) continue;
    bool killed = false;
    for (const pid_t process : numbers_in("/proc")) {
      if (parent_of(process) == getpid() && kill(process, SIGKILL) == 0) killed = true;
    }
    if (!killed) return;  // What is left is another user's.
    waitpid(-1, nullptr, 0);
  }
}

/// The program's wait status, or nothing if the socket closes first.
std::optional<int> watch(pid_t program, int socket, const sigset_t& blocked) {
  const int signals = signalfd(-1, &blocked, SFD_NONBLOCK);
  std::array<pollfd, 2> watched{{{socket, POLLIN, 0}, {signals, POLLIN, 0}}};
  while (watched[0].revents == 0) {
    int status = 0;
    for (pid_t reaped = 0; (reaped = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (reaped == program) return status;
    }
    poll(watched.data(), watched.size(), -1);
    for (signalfd_siginfo signal{}; read(signals, &signal, sizeof signal) > 0;) {
    }
  }
  return std::nullopt;
}

[[noreturn]] void keep(const std::vector<std::string>& arguments,
                       const std::vector<Redirection>& redirections, int socket) try {
  // No signal that is meant for poolcheck, by its group or by its name, may end the keeper first.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setpgid(0, 0);
  prctl(PR_SET_NAME, "worker-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);

  const pid_t program = spawn(arguments, {.redirections = redirections, .own_group = true});
  // The copies of poolcheck's descriptors would keep its pipes and its other sockets open.
  for (const int descriptor : numbers_in("/proc/self/fd")) {
    if (descriptor != socket) close(descriptor);
  }
  send(socket, &program, sizeof program, MSG_NOSIGNAL);

  const std::optional<int> status = watch(program, socket, all);
  killpg(program, SIGKILL);
  kill_descendants();
  if (status) send(socket, &*status, sizeof *status, MSG_NOSIGNAL);
  _exit(0);
} catch (...) {
  _exit(1);
}

}  // namespace

Keeper::Keeper(const std::vector<std::string>& arguments,
               const std::vector<Redirection>& redirections) {
  {
    auto [ours, theirs] = socket_pair();
    keeper_ = fork();
    if (keeper_ == 0) keep(arguments, redirections, theirs.get());
    if (keeper_ < 0) throw Unavailable(fmt::format("cannot fork: {}", std::strerror(errno)));
    socket_ = std::move(ours);
  }
  if (TEMP_FAILURE_RETRY(recv(socket_.get(), &program_, sizeof program_, MSG_WAITALL)) <= 0) {
    wait_for(keeper_);
    throw Unavailable(fmt::format("cannot run {}", arguments.front()));
  }
}

Keeper::~Keeper() {
  shutdown(socket_.get(), SHUT_RDWR);
  // Only a keeper that was itself killed has left its work undone.
  if (wait_for(keeper_) != 0) killpg(program_, SIGKILL);
}

std::optional<int> Keeper::ended() {
  int status = SIGKILL;  // If the keeper has gone without a word.
  if (recv(socket_.get(), &status, sizeof status, MSG_DONTWAIT) < 0) return std::nullopt;
  return status;
}

}  // namespace poolcheck
