#pragma once

#include <sys/types.h>

#include <optional>

#include "base/channel.hpp"
#include "check/python_launcher.hpp"
#include "check/shared_memory.hpp"
#include "protocol/python.hpp"
#include "protocol/wire.hpp"

namespace poolcheck::check {

/// A Python process that holds one file of the user's, and no other's.
class PythonHost {
 public:
  /// Throws Unavailable, with the remedy, if that Python cannot serve.
  explicit PythonHost(PythonLauncher& launcher);
  PythonHost(const PythonHost&) = delete;
  PythonHost& operator=(const PythonHost&) = delete;
  ~PythonHost();

  /// Throws harness::Fault for a Failure, and if Python dies.
  template <class Request>
  typename Request::Reply ask(const Request& request) {
    return protocol::decode<typename Request::Reply>(exchange(protocol::request_line(request)));
  }

  /// Imports the file and picks the function. Throws with Python's traceback.
  void import(const protocol::Import& request);
  void set_threads(int count);

  [[nodiscard]] SharedMemory& memory() { return memory_; }
  [[nodiscard]] bool alive() const { return process_ > 0; }

 private:
  Json exchange(const std::string& line);

  SharedMemory memory_;
  std::optional<Channel> channel_;
  pid_t process_ = 0;
  int threads_ = 0;
};

}  // namespace poolcheck::check
