// poolcheck-worker: runs kernels for `poolcheck`, so that a crash or a hang costs one case.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/channel.hpp"
#include "base/errors.hpp"
#include "check/exact_arithmetic.hpp"
#include "check/session.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the parent reports a worker that dies.
int main() {
  using namespace poolcheck;
  if (fcntl(protocol::kWorkerSocket, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("poolcheck-worker is started by poolcheck; run that instead\n", stderr);
    return static_cast<int>(ExitStatus::usage);
  }
  // What a kernel printed before it crashed is worth seeing.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  // Under `ulimit -f`, a call then fails and can be explained.
  std::signal(SIGXFSZ, SIG_IGN);
  // A Python kernel still gets these variables, as it would outside poolcheck.
  check::Session session(check::take_arithmetic_variables());

  Channel channel{Descriptor(protocol::kWorkerSocket)};
  channel.exit_when_closed();
  while (const auto line = channel.receive()) {
    if (!channel.send(session.answer(*line))) break;
  }
  // No destructors: those of a faulted CUDA context, or of a user's library, may hang or crash.
  _exit(0);
}
