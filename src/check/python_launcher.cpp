#include "check/python_launcher.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/tools.hpp"

namespace poolcheck::check {

void PythonLauncher::refuse(const std::string& cause) const {
  throw Unavailable(fmt::format(
      "cannot use {}: {}; set POOLCHECK_PYTHON to the Python that has your kernel's packages",
      program_, cause));
}

void PythonLauncher::start() {
  const std::scoped_lock lock(mutex_);
  if (socket_.get() >= 0) return;
  // The hosts are forked as orphans, which makes them children that this process can wait for.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  program_ = python_program();
  try {
    auto [ours, theirs] = socket_pair();
    // Redirecting a descriptor onto itself lets this one child inherit it.
    spawn({program_, "-u", install_root() / "share/poolcheck/python/host.py",
           install_root() / "lib/libpoolcheck_python.so", std::to_string(theirs.get())},
          {.redirections = {{theirs.get(), theirs.get()}}, .environment = environment_});
    socket_ = std::move(ours);
  } catch (const Unavailable& error) {
    refuse(error.what());
  }
}

void PythonLauncher::start_early() {
  try {
    start();
  } catch (const Unavailable&) {
    return;
  }
}

void PythonLauncher::fork_host(const Descriptor& socket, const Descriptor& memory) {
  start();
  const std::array descriptors{socket.get(), memory.get()};
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof descriptors);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) != 1) refuse("it ended as it started");
}

}  // namespace poolcheck::check
