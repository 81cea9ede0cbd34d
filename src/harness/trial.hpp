#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/measure.hpp"
#include "harness/fault.hpp"
#include "harness/frame.hpp"
#include "harness/guarded.hpp"
#include "harness/memory.hpp"

namespace poolcheck::harness {

struct Kernel {
  std::function<pc_status(const pc_call*)> call;
  /// For a kernel that returns its outputs: copies them to the call's. Never measured.
  std::function<pc_status(const pc_call*)> collect;
  /// For a kernel that allocates its outputs: before each call, fills the memory that it is likely
  /// to get with this byte. Never measured.
  std::function<void(const pc_call*, unsigned char)> poison;
};

/// One case's call and data. Each tensor's data is its span, laid out by its strides.
struct CallData {
  Call call;
  std::vector<TensorDesc> outputs;
  std::vector<bool> mutated;  ///< For each input.
  std::vector<const void*> sources;
  std::vector<void*> results;  ///< Where the outputs of the call to be judged are put.
  bool upload = false;         ///< The sources are in host memory and the kernel is on a GPU.
};

/// The memory that outlives a trial.
struct Workspace {
  std::unique_ptr<Memory> memory;
  Arena tensors;
  std::deque<Arena> scratch;
  bool for_sanitizer = false;  ///< Small cases get one more call, on allocations of exact sizes.
};

/// Calls a kernel on one case, under the guards. Every method throws Fault when one of them trips.
class Trial {
 public:
  Trial(Workspace& workspace, Kernel kernel, CallData call_data);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  /// Makes the checked calls, and leaves outputs for the caller to judge in the call_data's
  /// `results`.
  void check();
  /// The kernel's note of the path that it took.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Whether other input values gave the very same outputs.
  [[nodiscard]] bool ignored_values() const { return decoy_digests_ == digests_; }

  /// After `check`: the call, for measuring. Every such call is held against the checked ones;
  /// call `settle` after the last. With `vary`, values and addresses change from call to call.
  gpu::Work work(bool vary);
  void settle();

 private:
  using Digests = std::vector<Bits>;

  void place_tensors();
  void* take_scratch(std::size_t bytes);
  [[nodiscard]] std::vector<Image> images() const;
  void stage(const Setting& setting);
  void invoke(const std::function<pc_status(const pc_call*)>& function);
  Digests finish_call();
  Digests run(const Setting& setting);
  std::optional<Digests> run_decoy(const Setting& setting);
  void repeat(const Setting& setting);
  void repeat_first_call();
  void call_on_own_allocations();
  void throw_if_unwritten();
  [[noreturn]] void explain_difference();

  Workspace& workspace_;
  Memory& memory_;
  Kernel kernel_;
  CallData data_;
  Frame frame_;
  std::vector<Guarded> blocks_;  ///< Inputs, outputs, then the scratch blocks seen so far.
  std::size_t tensor_count_ = 0;
  std::size_t next_scratch_ = 0;
  std::exception_ptr scratch_error_;
  Setting setting_;
  Digests digests_;
  std::optional<Digests> decoy_digests_;
  std::string decoy_refusal_;
  std::vector<std::shared_ptr<void>> own_allocations_;
  std::string path_;
  std::string difference_;  ///< How the latest repeat differed, in words.
  bool unsettled_ = false;
  std::size_t measured_calls_ = 0;
};

}  // namespace poolcheck::harness
