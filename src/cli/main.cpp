#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "run/interrupt.hpp"

namespace poolcheck::cli {
namespace {

void prepare_streams() {
  // A reader that leaves early must not cost the verdict or the evidence. Unlike SIG_IGN, a handler
  // is not inherited by the worker.
  std::signal(SIGPIPE, [](int /*signal*/) {});
  // Past `ulimit -f` a write then fails, and is reported.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
  // Else a worker's socket would take a closed stream's number, and be sent the progress.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitStatus run_command(const std::vector<std::string>& words) {
  try {
    return parse(commands(), words)();
  } catch (const UsageError& error) {
    return complain(words, error, ExitStatus::usage);
  } catch (const std::filesystem::filesystem_error& error) {
    return complain(words, error, ExitStatus::usage);
  } catch (const Unavailable& error) {
    return complain(words, error, ExitStatus::unavailable);
  } catch (const std::exception& error) {
    return complain(words, error, ExitStatus::check_failed);
  }
}

}  // namespace
}  // namespace poolcheck::cli

int main(int argc, char** argv) {
  using namespace poolcheck::cli;
  prepare_streams();
  const poolcheck::ExitStatus status = run_command({argv + 1, argv + argc});
  poolcheck::run::resume_interrupt();
  return static_cast<int>(status);
}
