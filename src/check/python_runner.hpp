#pragma once

#include <vector>

#include "check/python_host.hpp"
#include "harness/runner.hpp"

namespace poolcheck::check {

/// The harness within a Python host. Tensors are copied to it and back.
class PythonRunner final : public harness::Runner {
 public:
  /// Throws Unavailable, with the remedy, if that Python cannot serve the device.
  PythonRunner(PythonLauncher& launcher, const protocol::Open& target);

  [[nodiscard]] PythonHost& host() { return host_; }

  protocol::Checked check(const protocol::Check& request) override;
  protocol::Repeated repeat() override { return with_results(protocol::Repeat{}); }
  protocol::Timed time(int count) override { return with_results(protocol::Time{count}); }
  protocol::Counted count() override { return with_results(protocol::Count{}); }
  void finish() override;
  void keep_counters(bool keep);

 private:
  /// A tensor's span in this process, and in the shared memory.
  struct Transfer {
    void* own;
    std::size_t offset;
    std::size_t bytes;
  };

  template <class Request>
  typename Request::Reply with_results(const Request& request) {
    auto reply = host_.ask(request);
    if (reply.changed) fetch_results();
    return reply;
  }
  void fetch_results();
  void copy(void* to, const void* from, std::size_t bytes) const;

  PythonHost host_;
  bool on_gpu_;
  bool keeps_counters_ = false;
  std::vector<Transfer> results_;
};

}  // namespace poolcheck::check
