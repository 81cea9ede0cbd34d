#include "base/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/process.hpp"

namespace poolcheck {

ProgramResult run_program(const std::vector<std::string>& arguments) {
  // Unlike a pipe, a file never fills, so the child cannot block on its output.
  const Descriptor out = memory_file("stdout");
  const Descriptor err = memory_file("stderr");
  const int status = wait_for(
      spawn(arguments, {.redirections = {{out.get(), STDOUT_FILENO}, {err.get(), STDERR_FILENO}}}));
  const auto text = [](const Descriptor& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()));
  };
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text(out), text(err)};
}

}  // namespace poolcheck
