#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/process.hpp"

namespace poolcheck::check {

/// The user's own Python, running python/host.py: it imports PyTorch once, and forks each host.
/// It ends with the worker. Several threads may use it.
class PythonLauncher {
 public:
  /// `environment` is added to Python's, as in SpawnOptions.
  explicit PythonLauncher(std::vector<std::string> environment)
      : environment_(std::move(environment)) {}

  /// Starts Python ahead of need, and does not wait for it. A failure is left for `fork_host`.
  void start_early();
  /// Asks for a host that answers on this socket and shares this memory. Throws Unavailable.
  void fork_host(const Descriptor& socket, const Descriptor& memory);
  /// Throws Unavailable with the cause and the remedy.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void start();

  std::vector<std::string> environment_;
  std::mutex mutex_;
  std::string program_;
  Descriptor socket_;
};

}  // namespace poolcheck::check
