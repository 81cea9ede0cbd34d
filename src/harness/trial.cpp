#include "harness/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.hpp"
#include "harness/float_mode.hpp"
#include "harness/layout.hpp"

namespace poolcheck::harness {
namespace {

using Role = Guarded::Role;

// No measured call has the values of the one before it.
constexpr std::array kMeasuredCycle{kJudged, kDecoy, kMoved, kMovedDecoy};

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

std::byte* pointer_to(std::optional<protocol::Address> address) {
  return std::bit_cast<std::byte*>(address.value_or(0));
}

}  // namespace

Trial::Trial(Workspace& workspace, Kernel kernel, protocol::Check request)
    : workspace_(workspace),
      memory_(*workspace.memory),
      kernel_(std::move(kernel)),
      request_(std::move(request)),
      frame_(request_.call, request_.outputs, memory_.device(), memory_.stream(),
             [this](std::size_t bytes) { return take_scratch(bytes); }) {
  add_blocks();
  place_tensors();
  for (const Guarded& block : blocks_) bytes_ += span_bytes(block.tensor);
  every_call_ = bytes_ <= kSmallCaseBytes || memory_.device().device_type != kDLCPU;
}

Trial::~Trial() {
  workspace_.tensors.trim();
  for (Arena& arena : workspace_.scratch) arena.trim();
}

void Trial::add_blocks() {
  const std::vector<TensorDesc>& inputs = request_.call.inputs;
  const bool all_vary = integers_may_vary(inputs);
  for (std::size_t i = 0; i < request_.buffers.size(); ++i) {
    const protocol::Buffer& buffer = request_.buffers[i];
    Guarded& block = blocks_.emplace_back();
    if (buffer.result) block.result = pointer_to(buffer.result);
    if (i >= inputs.size()) {
      block.tensor = request_.outputs.at(i - inputs.size());
      block.tensor.present = block.tensor.present && !buffer.alias_of;
      block.role = Role::output;
      continue;
    }
    block.tensor = inputs[i];
    block.role = buffer.written ? Role::mutated_input : Role::input;
    block.source = pointer_to(buffer.source);
    block.decoy = pointer_to(buffer.decoy);
    block.varies = request_.derive_decoy && (all_vary || is_float(inputs[i]));
  }
}

void Trial::place_tensors() {
  // An uploaded source and a map of gaps each take no more room than the tensor's own block.
  const auto shares = [&](const Guarded& block) {
    const int sources = (block.source != nullptr ? 1 : 0) + (block.decoy != nullptr ? 1 : 0);
    return 1 + (request_.upload ? sources : 0) + (is_gapless(block.tensor) ? 0 : 1);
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
    for (const void** source : {&block.source, &block.decoy}) {
      if (request_.upload && *source != nullptr)
        *source = upload(*source, span_bytes(block.tensor));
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
  const std::size_t index = request_.buffers.size() + slot;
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
  for (std::size_t i = 0; i < request_.buffers.size(); ++i) {
    const Guarded& block = blocks_[request_.buffers[i].alias_of.value_or(i)];
    if (block.tensor.present) frame_.set_data(i, block.data(setting));
  }
  if (kernel_.poison) {
    kernel_.poison(frame_.get(), kPoisons.at(setting.outputs));
    memory_.wait();
  }
  memory_.fill(images());
  if (kernel_.prepare) {
    invoke(kernel_.prepare);
    memory_.wait();
  }
}

void Trial::invoke(const Kernel::Step& step) {
  next_scratch_ = 0;
  pc_status status = PC_FAILED;
  std::string note;
  scratch_error_ = nullptr;
  try {
    const KeepFloatMode mode;
    status = step(frame_.get());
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
    if (blocks_[i].result) digests.push_back(tallies[i].digest);
  }
  return digests;
}

Trial::Digests Trial::run(const Setting& setting) {
  stage(setting);
  invoke(kernel_.call);
  return finish_call();
}

void Trial::store_results(const Digests& digests) {
  digests_ = digests;
  stored_setting_ = setting_;
  for (const Guarded& block : blocks_) {
    if (block.result) memory_.copy(*block.result, block.data(setting_), span_bytes(block.tensor));
  }
}

protocol::Checked Trial::check() {
  const bool has_decoy = std::ranges::any_of(
      blocks_, [](const Guarded& block) { return block.varies || block.decoy != nullptr; });
  // With no other values, the first call still serves to be held against a later one's bits.
  if (every_call_ && (has_decoy || request_.deterministic)) decoy_digests_ = run_decoy(kDecoy);
  store_results(run(kJudged));
  return {path_, has_decoy && decoy_digests_ == digests_};
}

gpu::Work Trial::work(bool vary) {
  const auto call = [this] {
    ++measured_calls_;
    unsettled_ = true;
    invoke(kernel_.call);
  };
  // A decoy's results can be held only to the bits of an earlier decoy's. And one that was drawn
  // apart, with other lengths or indices, may be another amount of work.
  const bool with_decoys = decoy_digests_ && request_.deterministic && request_.derive_decoy;
  const auto prepare = [this, vary, with_decoys] {
    settle();
    Setting next = vary ? kMeasuredCycle.at(measured_calls_ % kMeasuredCycle.size()) : kJudged;
    next.decoy = next.decoy && with_decoys;
    stage(next);
  };
  return {call, prepare};
}

void Trial::settle() {
  if (!std::exchange(unsettled_, false)) return;
  const Digests digests = finish_call();
  if (digests == (setting_.decoy ? *decoy_digests_ : digests_)) return;
  if (request_.deterministic) {
    throw Fault(Code::wrong_when_timed,
                fmt::format("measured call {} gave other outputs than the checked calls had",
                            measured_calls_));
  }
  store_results(digests);
  changed_when_measured_ = true;
}

bool Trial::end_measuring() {
  settle();
  return std::exchange(changed_when_measured_, false);
}

}  // namespace poolcheck::harness
