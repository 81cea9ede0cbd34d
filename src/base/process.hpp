// Starting other programs. Every child process of poolcheck comes from `spawn`.
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace poolcheck {

/// An owned file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// These throw Unavailable. No child inherits what they make, unless it is redirected.
std::pair<Descriptor, Descriptor> socket_pair();
Descriptor memory_file(const char* name);

struct Redirection {
  int from;
  int to;
};

struct SpawnOptions {
  std::vector<Redirection> redirections;
  std::vector<std::string> environment;  ///< NAME=value, for names that this process has not set.
  bool own_group = false;                ///< It leads a new process group.
};

/// Starts a program from PATH, with no shell and an empty stdin. Throws Unavailable.
pid_t spawn(const std::vector<std::string>& arguments, const SpawnOptions& options);

/// The child's wait status, once it has ended.
int wait_for(pid_t child);

/// A wait status in words: `exited with status 1`, `died of signal 11 (Segmentation fault)`.
std::string describe_end(int status);

}  // namespace poolcheck
