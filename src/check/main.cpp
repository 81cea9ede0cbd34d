// poolcheck-worker: runs kernels for `poolcheck`, so that a crash or a hang costs one case.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "base/errors.hpp"
#include "check/channel.hpp"
#include "check/exact_arithmetic.hpp"
#include "check/session.hpp"

namespace {

constexpr int kSocket = poolcheck::protocol::kWorkerSocket;

/// Ends the process when `poolcheck` does, even in the middle of a kernel that hangs.
void exit_with_parent() {
  pollfd socket{.fd = kSocket};
  while (poll(&socket, 1, -1) <= 0) {
  }
  _exit(0);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the parent reports a worker that dies.
int main() {
  using namespace poolcheck;
  if (fcntl(kSocket, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("poolcheck-worker is started by poolcheck; run that instead\n", stderr);
    return static_cast<int>(ExitStatus::usage);
  }
  // What a kernel printed before it crashed is worth seeing.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // Under `ulimit -f`, a call then fails and can be explained.
  std::signal(SIGXFSZ, SIG_IGN);
  // A Python kernel still gets these variables, as it would outside poolcheck.
  check::Session session(check::take_arithmetic_variables());
  std::thread(exit_with_parent).detach();

  check::Channel channel{Descriptor(kSocket)};
  while (const auto line = channel.receive()) {
    if (!channel.send(session.answer(*line))) break;
  }
  // No destructors: those of a faulted CUDA context, or of a user's library, may hang or crash.
  _exit(0);
}
