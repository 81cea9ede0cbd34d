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
#include "protocol/harness.hpp"

namespace poolcheck::harness {

/// Above this many bytes, a case is spared the calls that cost much and find what small cases show.
inline constexpr std::size_t kSmallCaseBytes = std::size_t{4} << 20;

/// Only `call` is needed, and only it is measured.
struct Kernel {
  using Step = std::function<pc_status(const pc_call*)>;

  Step call;
  Step collect;  ///< After each call: copies the outputs that the kernel returned to the call's.
  /// Before each call: fills the memory that the kernel is likely to allocate with this byte.
  std::function<void(const pc_call*, unsigned char)> poison;
  Step prepare;  ///< Before each call, once the inputs are in place.
  Step audit;    ///< Once for a small case: one more call, under guards of the kernel's own host.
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
  Trial(Workspace& workspace, Kernel kernel, protocol::Check request);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  protocol::Checked check();
  protocol::Repeated repeat();

  /// After the repeats: the call, for measuring. Every such call is held against the checked ones.
  /// With `vary`, values and addresses change from call to call.
  gpu::Work work(bool vary);
  /// Call it after the last measured call. True if the results have changed since it last ran.
  bool end_measuring();

 private:
  using Digests = std::vector<Bits>;

  void add_blocks();
  void place_tensors();
  void* take_scratch(std::size_t bytes);
  [[nodiscard]] std::vector<Image> images() const;
  void stage(const Setting& setting);
  void invoke(const Kernel::Step& step);
  Digests finish_call();
  Digests run(const Setting& setting);
  void settle();
  void store_results(const Digests& digests);

  // The repeats, in repeats.cpp.
  std::optional<Digests> run_decoy(const Setting& setting);
  bool repeat_differs(const Setting& setting);
  protocol::Repeated repeat_exactly();
  protocol::Repeated explain_difference(const Digests& first);
  void throw_if_unwritten();
  void make_last_calls();
  void call_on_own_allocations();

  Workspace& workspace_;
  Memory& memory_;
  Kernel kernel_;
  protocol::Check request_;
  Frame frame_;
  /// The inputs, the outputs, then the scratch blocks seen so far. The block of an absent tensor,
  /// or of an output in place, is empty.
  std::vector<Guarded> blocks_;
  std::size_t bytes_ = 0;    ///< Of the inputs and outputs.
  bool every_call_ = false;  ///< It is small, or on a GPU, where calls are cheap.
  std::size_t next_scratch_ = 0;
  std::exception_ptr scratch_error_;
  Setting setting_;
  Setting stored_setting_;  ///< Of the call whose results the request's buffers hold.
  Digests digests_;         ///< Of the same call.
  std::optional<Digests> decoy_digests_;
  std::string decoy_refusal_;
  std::vector<std::shared_ptr<void>> own_allocations_;
  std::string path_;
  std::string difference_;  ///< How the latest repeat differed, in words.
  std::size_t repeats_ = 0;
  std::size_t measured_calls_ = 0;
  bool unsettled_ = false;  ///< A measured call has yet to be inspected.
  bool changed_when_measured_ = false;
};

}  // namespace poolcheck::harness
