#pragma once

#include <poolcheck/kernel.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kernels/common/element.hpp"
#include "kernels/common/launch.hpp"

namespace poolcheck::kernels {

/// Tuned paths use asynchronous copies and the max that keeps NaN.
inline constexpr int oldest_tuned_architecture = 80;
inline constexpr int oldest_cluster_architecture = 90;

/// What a tuned path is planned for.
struct Target {
  int multiprocessors = 132;
  i64 l2_bytes = 50 << 20;
  bool clusters = true;  ///< Whether blocks can write to each other's shared memory.
  /// Choices to force, by name. Only the tuning program and the tests set any.
  std::map<std::string, int, std::less<>> knobs;

  [[nodiscard]] int knob(std::string_view name, int chosen) const {
    const auto found = knobs.find(name);
    return found == knobs.end() ? chosen : found->second;
  }
};

/// One call of a built-in op, without its data. It has at least one output element.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual void run_on_host(const Tensors& tensors) const = 0;
  [[nodiscard]] virtual Launch general() const = 0;
  /// Empty if no tuned path fits. Every tensor must start on a multiple of 16 bytes.
  [[nodiscard]] virtual std::optional<Launch> tuned(const Target& target) const = 0;
};

// Each family gives null for an op that is not its own.
namespace window {
std::unique_ptr<Problem> read(const pc_call& call);
}
namespace adaptive {
std::unique_ptr<Problem> read(const pc_call& call);
}
namespace bilinear {
std::unique_ptr<Problem> read(const pc_call& call);
}
namespace binary {
std::unique_ptr<Problem> read(const pc_call& call);
}

/// Throws Unsupported.
std::unique_ptr<Problem> read_problem(const pc_call& call);
Tensors tensors_of(const pc_call& call);

/// Throws Unsupported unless the call has this many tensors.
void expect_tensors(const pc_call& call, int inputs, int outputs);
/// A scalar param, or `fallback` for None and for an absent one.
i64 integer_param(const pc_call& call, const char* name, i64 fallback);
std::string_view text_param(const pc_call& call, const char* name);

/// Splits [0, count) among this machine's cores, if `count * cost` steps are worth it.
void in_parallel(i64 count, i64 cost, const std::function<void(i64 begin, i64 end)>& work);

}  // namespace poolcheck::kernels
