#include "author/spec_check/crashes.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/errors.hpp"

namespace poolcheck::author {
namespace {

/// Leaves `next` at the step that does not return.
[[noreturn]] void run_steps(volatile std::size_t& next, std::size_t count,
                            const std::function<void(std::size_t)>& step) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  while (next < count) {
    step(next);
    next = next + 1;
  }
  _exit(0);
} catch (...) {
  // The parent meets the same exception when it takes this step itself.
  _exit(0);
}

}  // namespace

std::map<std::size_t, int> find_crashes(std::size_t count,
                                        const std::function<void(std::size_t)>& step) {
  void* page =
      mmap(nullptr, sizeof count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw Unavailable("cannot share memory with a child process");
  const auto unmap = [](std::size_t* mapped) { munmap(mapped, sizeof *mapped); };
  const std::unique_ptr<std::size_t, decltype(unmap)> next(static_cast<std::size_t*>(page));

  std::map<std::size_t, int> crashes;
  while (*next < count) {
    const pid_t child = fork();
    if (child == 0) run_steps(*next, count, step);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      throw Unavailable("cannot run a child process");
    if (!WIFSIGNALED(status)) break;
    crashes[(*next)++] = WTERMSIG(status);
  }
  return crashes;
}

}  // namespace poolcheck::author
