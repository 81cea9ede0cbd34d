#include "run/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace poolcheck::run {
namespace {

std::atomic<int> noted_signal = 0;

}  // namespace

void defer_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int number) { noted_signal = number; });
  }
}

bool interrupted() { return noted_signal != 0; }

void resume_interrupt() {
  if (!interrupted()) return;
  std::signal(noted_signal, SIG_DFL);
  std::raise(noted_signal);
}

}  // namespace poolcheck::run
