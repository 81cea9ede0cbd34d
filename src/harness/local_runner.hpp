#pragma once

#include <memory>
#include <utility>

#include "harness/runner.hpp"
#include "harness/trial.hpp"

namespace poolcheck::harness {

/// Starts CUPTI, so it must come before any other use of the GPU. Throws Fault.
void select_gpu(int index, cost::Level level);

/// The harness in this process. The worker has one for native kernels, and a Python host has one
/// for its kernel, so both get the same guards and measurements.
class LocalRunner final : public Runner {
 public:
  /// Begins with `select_gpu`. Throws Fault.
  explicit LocalRunner(const protocol::Open& request);

  /// The kernel for the next `check`.
  void use(Kernel kernel) { kernel_ = std::move(kernel); }

  protocol::Checked check(const protocol::Check& request) override;
  protocol::Repeated repeat() override;
  protocol::Timed time(int count) override;
  protocol::Counted count() override;
  void finish() override { trial_.reset(); }

 private:
  Trial& trial();

  Workspace workspace_;
  Kernel kernel_;
  std::unique_ptr<Trial> trial_;
};

/// Whether a fault has left this process's CUDA context unusable.
bool context_is_lost();

}  // namespace poolcheck::harness
