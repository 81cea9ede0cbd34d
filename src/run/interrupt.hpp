#pragma once

#include <exception>

namespace poolcheck::run {

/// Ctrl-C or SIGTERM arrived while a command waited.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// From now on Ctrl-C and SIGTERM are only noted, so that the command can report what it has.
void defer_interrupts();

bool interrupted();

/// Ends the process by the noted signal, if there is one: a shell stops its script only then.
void resume_interrupt();

}  // namespace poolcheck::run
