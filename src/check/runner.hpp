#pragma once

#include <optional>
#include <string>

#include "base/json_fwd.hpp"
#include "gpu/measure.hpp"
#include "harness/server.hpp"

namespace poolcheck::check {

/// Where kernels run, and how much is measured there.
struct Target {
  std::optional<int> gpu;
  std::string measure = "none";
};

/// The client of a harness::Server, in this process or in Python. Requests throw harness::Fault.
class Runner {
 public:
  virtual ~Runner() = default;

  struct Checked {
    std::string path;
    bool ignored_values = false;
    std::string alias;  ///< In words, a returned output that is a view of an input.
  };
  virtual Checked check(const harness::CallData& task);
  /// The kernel of the latest `check`.
  gpu::Measurable subject();
  /// Ends the trial. It does not throw.
  void finish();

 protected:
  void start(const Target& target);
  Json ask(const Json& request);
  virtual Json exchange(const Json& request) = 0;
};

/// Runs native kernels and LibTorch's.
class LocalRunner final : public Runner {
 public:
  explicit LocalRunner(const Target& target) { start(target); }
  void use(harness::Kernel kernel) { kernel_ = std::move(kernel); }

 private:
  Json exchange(const Json& request) override;

  harness::Server server_;
  harness::Kernel kernel_;
};

}  // namespace poolcheck::check
