#include "harness/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "harness/difference.hpp"
#include "harness/float_mode.hpp"
#include "harness/layout.hpp"

namespace poolcheck::harness {
namespace {

using Role = Guarded::Role;

// The decoy comes first, at the judged call's addresses: a result that was kept by shape or by
// pointer is then the wrong one.
constexpr Setting kDecoy{.decoy = true, .bands = 1, .outputs = 1, .scratch = 1};
constexpr Setting kJudged{};
constexpr Setting kRepeated{.bands = 1, .outputs = 1, .scratch = 1};
constexpr Setting kMoved{.moved = true, .bands = 1, .outputs = 1, .scratch = 1};
constexpr Setting kMovedDecoy{.decoy = true, .moved = true, .bands = 1, .outputs = 1, .scratch = 1};
// No measured call has the values of the one before it.
constexpr std::array kMeasuredCycle{kJudged, kDecoy, kMoved, kMovedDecoy};

/// Above this, a case is spared the calls that would cost much and find what small cases show too.
constexpr std::size_t kSmallCaseBytes = std::size_t{4} << 20;

/// Each changes one thing from the judged call, to name what a result wrongly depends on.
struct Suspect {
  Setting setting;
  Code code;
  const char* finding;
};
constexpr Suspect kSuspects[] = {
    {{.bands = 1}, Code::out_of_bounds_read, "the result depends on memory outside the inputs"},
    {{.scratch = 1},
     Code::uninitialised_read,
     "the result depends on what scratch memory held before"},
    {{.outputs = 1},
     Code::uninitialised_read,
     "the result depends on what the outputs held before"},
    {{.moved = true}, Code::stale_address, "the result changes when the tensors move"},
};

bool is_float(const TensorDesc& tensor) {
  return tensor.present && info(tensor.dtype).kind >= DtypeKind::floating;
}

/// Whether the decoy may shift the integer inputs along their memory. Beside floats they are likely
/// to be indices. In unlike layouts they would pair up anew, perhaps as INT_MIN / -1.
bool integers_may_vary(const std::vector<TensorDesc>& inputs) {
  return std::ranges::none_of(inputs, [&](const TensorDesc& input) {
    return is_float(input) ||
           (input.shape == inputs[0].shape && strides_of(input) != strides_of(inputs[0]));
  });
}

}  // namespace

Trial::Trial(Workspace& workspace, Kernel kernel, CallData call_data)
    : workspace_(workspace),
      memory_(*workspace.memory),
      kernel_(std::move(kernel)),
      data_(std::move(call_data)),
      frame_(data_.call, data_.outputs, memory_.device(), memory_.stream(),
             [this](std::size_t bytes) { return take_scratch(bytes); }) {
  const bool all_vary = integers_may_vary(data_.call.inputs);
  for (std::size_t i = 0; i < data_.call.inputs.size(); ++i) {
    const TensorDesc& input = data_.call.inputs[i];
    blocks_.push_back({.tensor = input,
                       .role = data_.mutated.at(i) ? Role::mutated_input : Role::input,
                       .source = data_.sources.at(i),
                       .varies = all_vary || is_float(input)});
  }
  for (const TensorDesc& output : data_.outputs) blocks_.push_back({output, Role::output});
  tensor_count_ = blocks_.size();
  place_tensors();
}

Trial::~Trial() {
  workspace_.tensors.trim();
  for (Arena& arena : workspace_.scratch) arena.trim();
}

void Trial::place_tensors() {
  // An uploaded source and a map of gaps each take no more room than the tensor's own block.
  const auto shares = [&](const Guarded& block) {
    const bool uploaded = data_.upload && block.role != Role::output;
    return 1 + (uploaded ? 1 : 0) + (is_gapless(block.tensor) ? 0 : 1);
  };
  std::size_t total = 0;
  for (const Guarded& block : blocks_) total += shares(block) * block.block_bytes();
  std::byte* next = workspace_.tensors.reserve(memory_, total);
  for (Guarded& block : blocks_) {
    block.block = std::exchange(next, next + block.block_bytes());
  }
  for (Guarded& block : blocks_) {
    const auto upload = [&](const void* data, std::size_t bytes) {
      memory_.copy(next, data, bytes);
      return reinterpret_cast<unsigned char*>(std::exchange(next, next + block.block_bytes()));
    };
    if (data_.upload && block.role != Role::output) {
      block.source = upload(block.source, span_bytes(block.tensor));
    }
    if (!is_gapless(block.tensor)) {
      const auto used =
          used_positions(block.tensor, info(block.tensor.dtype).bytes / block.width());
      block.used = upload(used.data(), used.size());
    }
  }
}

void* Trial::take_scratch(std::size_t bytes) try {
  if (bytes >> 48 != 0) {
    throw Fault(Code::kernel_error,
                fmt::format("the kernel asked for {} bytes of scratch memory", bytes));
  }
  const std::size_t slot = next_scratch_++;
  if (slot == workspace_.scratch.size()) workspace_.scratch.emplace_back();
  Guarded block{{.dtype = Dtype::uint8, .shape = {static_cast<std::int64_t>(bytes)}},
                Role::scratch};
  // A block that the last call asked for too was filled with the tensors, outside the call.
  const std::size_t index = tensor_count_ + slot;
  if (index < blocks_.size() && blocks_[index].tensor == block.tensor) {
    return blocks_[index].data(setting_);
  }
  blocks_.resize(std::min(index, blocks_.size()));
  block.block = workspace_.scratch[slot].reserve(memory_, block.block_bytes());
  // Within a measured call, filling would be billed to the kernel.
  if (measured_calls_ == 0) {
    memory_.fill(std::array{block.image(setting_)});
    blocks_.push_back(block);
  }
  return block.data(setting_);
} catch (...) {
  // The kernel may catch it, and report only that it failed.
  scratch_error_ = std::current_exception();
  throw;
}

std::vector<Image> Trial::images() const {
  std::vector<Image> images;
  images.reserve(blocks_.size());
  for (const Guarded& block : blocks_) images.push_back(block.image(setting_));
  return images;
}

void Trial::stage(const Setting& setting) {
  setting_ = setting;
  for (std::size_t i = 0; i < tensor_count_; ++i) {
    if (blocks_[i].tensor.present) frame_.set_data(i, blocks_[i].data(setting));
  }
  if (kernel_.poison) {
    kernel_.poison(frame_.get(), kPoisons.at(setting.outputs));
    memory_.wait();
  }
  memory_.fill(images());
}

void Trial::invoke(const std::function<pc_status(const pc_call*)>& function) {
  next_scratch_ = 0;
  pc_status status = PC_FAILED;
  std::string note;
  scratch_error_ = nullptr;
  try {
    const KeepFloatMode mode;
    status = function(frame_.get());
    note = frame_.take_note();
    if (scratch_error_) std::rethrow_exception(scratch_error_);
  } catch (const Fault&) {
    throw;
  } catch (const OutOfMemory& error) {
    throw Fault(Code::out_of_memory, fmt::format("the kernel ran out of memory: {}", error.what()));
  } catch (const std::exception& error) {
    status = PC_FAILED;
    note = fmt::format("the kernel threw an exception: {}", error.what());
  }
  if (status == PC_OK) {
    if (!note.empty() && measured_calls_ == 0) path_ = note;
    return;
  }
  memory_.wait();  // A CUDA fault is the better explanation.
  if (status == PC_UNSUPPORTED) {
    throw Fault(Code::unsupported, note.empty() ? "the kernel does not support this call" : note);
  }
  throw Fault(Code::kernel_error, note.empty() ? "the kernel reported that it failed" : note);
}

Trial::Digests Trial::finish_call() {
  memory_.wait();
  if (kernel_.collect) {
    invoke(kernel_.collect);
    memory_.wait();
  }
  const std::vector<Tally> tallies = memory_.inspect(images());
  Digests digests;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    blocks_[i].audit(setting_, tallies[i]);
    if (blocks_[i].role == Role::output) digests.push_back(tallies[i].digest);
  }
  return digests;
}

Trial::Digests Trial::run(const Setting& setting) {
  stage(setting);
  invoke(kernel_.call);
  return finish_call();
}

void Trial::check() {
  std::size_t bytes = 0;
  for (const Guarded& block : blocks_) bytes += span_bytes(block.tensor);
  const bool small = bytes <= kSmallCaseBytes;
  const bool every_call = small || memory_.device().device_type != kDLCPU;
  if (every_call) decoy_digests_ = run_decoy(kDecoy);
  digests_ = run(kJudged);
  for (std::size_t i = 0; i < data_.outputs.size(); ++i) {
    const Guarded& output = blocks_[data_.call.inputs.size() + i];
    memory_.copy(data_.results.at(i), output.data(kJudged), span_bytes(output.tensor));
  }
  repeat(every_call ? kRepeated : kMoved);
  if (every_call) repeat_first_call();
  if (small && workspace_.for_sanitizer) call_on_own_allocations();
}

/// One call tries other addresses, and holds the first call, never judged, against a later one.
void Trial::repeat_first_call() {
  const std::optional<Digests> again = run_decoy(kMovedDecoy);
  if (again && again == decoy_digests_) return;
  repeat(kMoved);
  if (again && decoy_digests_) {
    throw Fault(Code::nondeterministic,
                "the first call gave other bits than a later one on its inputs");
  }
  if (again || decoy_digests_) {
    throw Fault(Code::kernel_error, decoy_refusal_ + " (in one of two calls on the same values)");
  }
}

/// A sanitizer knows allocations, not tensors: to it, a read of a guard band is in bounds.
void Trial::call_on_own_allocations() {
  stage(kJudged);
  for (std::size_t i = 0; i < tensor_count_; ++i) {
    const Guarded& block = blocks_[i];
    const std::size_t bytes = span_bytes(block.tensor);
    if (bytes == 0) continue;
    const std::size_t offset = block.tensor.storage_offset * info(block.tensor.dtype).bytes;
    own_allocations_.push_back(memory_.allocate(offset + bytes));
    std::byte* data = static_cast<std::byte*>(own_allocations_.back().get()) + offset;
    if (block.role != Role::output) memory_.copy(data, block.data(kJudged), bytes);
    frame_.set_data(i, data);
  }
  invoke(kernel_.call);
  finish_call();
}

std::optional<Trial::Digests> Trial::run_decoy(const Setting& setting) {
  try {
    return run(setting);
  } catch (const Fault& fault) {
    // Nobody promised that the op takes the decoy's values. A true refusal shows again.
    if (fault.code() == Code::unsupported || fault.code() == Code::kernel_error) {
      decoy_refusal_ = fault.what();
      return std::nullopt;
    }
    if (!setting.moved) throw;
    throw Fault(fault.code(), fmt::format("{} (after the tensors had moved)", fault.what()));
  }
}

void Trial::repeat(const Setting& setting) {
  try {
    if (run(setting) == digests_) return;
  } catch (const Fault& fault) {
    // A kernel that took the call before may not bow out now.
    const Code code = fault.code() == Code::unsupported ? Code::kernel_error : fault.code();
    throw Fault(code, fmt::format("{} (on a repeat)", fault.what()));
  }
  throw_if_unwritten();
  explain_difference();
}

void Trial::throw_if_unwritten() {
  for (std::size_t i = data_.outputs.size(); i-- > 0;) {
    const Guarded& output = blocks_[data_.call.inputs.size() + i];
    const Difference found =
        compare(memory_, output.tensor,
                {Written{static_cast<std::byte*>(data_.results[i]), kPoisons[kJudged.outputs]},
                 Written{output.data(setting_), kPoisons.at(setting_.outputs)}});
    if (found.changed.count == 0) continue;
    difference_ = found.changed.describe(output.tensor);
    if (found.poisoned_twice.count != 0) {
      throw Fault(Code::unwritten_output,
                  "the kernel did not write " + found.poisoned_twice.describe(output.tensor));
    }
    // A few elements of a narrow type may equal a poison by chance.
    if (found.poisoned_once.count == found.changed.count &&
        2 * found.changed.count > element_count(output.tensor.shape)) {
      throw Fault(Code::unwritten_output,
                  "in one of two calls the kernel did not write " + difference_);
    }
  }
}

void Trial::explain_difference() {
  if (run(kJudged) == digests_) {
    for (const Suspect& suspect : kSuspects) {
      const Digests changed = run(suspect.setting);
      if (changed != digests_ && run(suspect.setting) == changed && run(kJudged) == digests_) {
        throw Fault(suspect.code, fmt::format("{}: {}", suspect.finding, difference_));
      }
    }
  }
  throw Fault(Code::nondeterministic,
              "the same inputs gave other bits on a repeat: " + difference_);
}

gpu::Work Trial::work(bool vary) {
  const auto call = [this] {
    ++measured_calls_;
    unsettled_ = true;
    invoke(kernel_.call);
  };
  const auto prepare = [this, vary] {
    settle();
    const Setting& next = kMeasuredCycle.at(measured_calls_ % kMeasuredCycle.size());
    stage(vary && (!next.decoy || decoy_digests_) ? next : kJudged);
  };
  return {call, prepare};
}

void Trial::settle() {
  if (!std::exchange(unsettled_, false)) return;
  if (finish_call() == (setting_.decoy ? *decoy_digests_ : digests_)) return;
  throw Fault(Code::wrong_when_timed,
              fmt::format("measured call {} gave other outputs than the checked calls had",
                          measured_calls_));
}

}  // namespace poolcheck::harness
