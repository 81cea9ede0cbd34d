#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <span>

#include "check/channel.hpp"
#include "check/compile.hpp"
#include "check/runner.hpp"

namespace poolcheck::check {

/// The user's own Python, running python/host.py. Tensors pass through shared memory.
class PythonHost final : public Runner {
 public:
  /// Throws Unavailable, with the remedy, if that Python cannot serve the target.
  explicit PythonHost(const Target& target);
  PythonHost(const PythonHost&) = delete;
  PythonHost& operator=(const PythonHost&) = delete;
  ~PythonHost() override;

  /// Imports the file and picks the function. Throws with Python's traceback.
  void load(const FileAndSymbol& function);
  Checked check(const harness::CallData& task) override;

  /// A tensor's span, valid until the next request.
  struct Returned {
    TensorDesc tensor;
    void* data;
  };
  /// Calls the function once, with no guards: for a reference. Throws Fault.
  std::vector<Returned> evaluate(const Call& call, const std::vector<const void*>& sources);

  [[nodiscard]] bool alive() const { return process_ > 0; }

 private:
  Json exchange(const Json& request) override;
  void spawn();
  void stop();
  void map(std::size_t bytes);
  /// Makes room for the tensors, copies in those that have a source, and gives their offsets.
  std::vector<std::size_t> share(const std::vector<TensorDesc>& tensors,
                                 const std::vector<const void*>& sources);
  void transfer(void* to, const void* from, std::size_t bytes) const;

  bool on_gpu_;
  int memory_file_;
  std::span<std::byte> memory_;
  std::unique_ptr<Channel> channel_;
  pid_t process_ = 0;
};

}  // namespace poolcheck::check
