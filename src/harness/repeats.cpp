// The calls of a Trial after the judged one, and what a difference between them means.

#include <fmt/format.h>

#include "harness/difference.hpp"
#include "harness/layout.hpp"
#include "harness/trial.hpp"

namespace poolcheck::harness {
namespace {

/// For a kernel that need not be deterministic. The first differs from the judged call in every
/// way.
constexpr std::array kFreeRepeats{kMoved, kJudged, kRepeated, kMoved};

/// An overrun shows in small cases as well.
constexpr std::size_t kMostAuditedBytes = std::size_t{16} << 20;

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

}  // namespace

protocol::Repeated Trial::repeat() {
  protocol::Repeated repeated;
  if (request_.deterministic) {
    repeated = repeat_exactly();
  } else {
    repeated.changed = repeat_differs(kFreeRepeats.at(repeats_++));
    repeated.more = every_call_ && repeats_ < kFreeRepeats.size();
  }
  if (!repeated.more && repeated.difference.empty()) make_last_calls();
  return repeated;
}

protocol::Repeated Trial::repeat_exactly() {
  const Digests first = digests_;
  if (repeat_differs(every_call_ ? kRepeated : kMoved)) return explain_difference(first);
  if (!every_call_) return {};
  // One call tries other addresses, and holds the first call, never judged, against a later one.
  const std::optional<Digests> again = run_decoy(kMovedDecoy);
  if (again && again == decoy_digests_) return {};
  if (repeat_differs(kMoved)) return explain_difference(first);
  if (again && decoy_digests_) {
    return {.difference = "the first call gave other bits than a later one on its inputs"};
  }
  if (again || decoy_digests_) {
    throw Fault(Code::kernel_error, decoy_refusal_ + " (in one of two calls on the same values)");
  }
  return {};
}

bool Trial::repeat_differs(const Setting& setting) {
  Digests digests;
  try {
    digests = run(setting);
  } catch (const Fault& fault) {
    // A kernel that took the call before may not refuse it now.
    const Code code = fault.code() == Code::unsupported ? Code::kernel_error : fault.code();
    throw Fault(code, fmt::format("{} (on a repeat)", fault.what()));
  }
  if (digests == digests_) return false;
  // One pair of poisons shows all that is unwritten, and the comparison is slow.
  if (repeats_ <= 1) throw_if_unwritten();
  store_results(digests);
  return true;
}

void Trial::throw_if_unwritten() {
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    if (!block->result) continue;
    const TensorDesc& tensor = block->tensor;
    const Difference found =
        compare(memory_, tensor,
                {Written{*block->result, kPoisons.at(stored_setting_.outputs)},
                 Written{block->data(setting_), kPoisons.at(setting_.outputs)}});
    if (found.changed.count == 0) continue;
    difference_ = found.changed.describe(tensor);
    if (block->role != Guarded::Role::output) continue;
    if (found.poisoned_twice.count != 0) {
      throw Fault(Code::unwritten_output,
                  "the kernel did not write " + found.poisoned_twice.describe(tensor));
    }
    // A few elements of a narrow type may equal a poison by chance.
    if (request_.deterministic && found.poisoned_once.count == found.changed.count &&
        2 * found.changed.count > element_count(tensor.shape)) {
      throw Fault(Code::unwritten_output,
                  "in one of two calls the kernel did not write " + difference_);
    }
  }
}

protocol::Repeated Trial::explain_difference(const Digests& first) {
  // Sums in a varying order may agree twice by chance, so a cause must hold several times.
  constexpr int kRounds = 4;
  const auto holds = [&](const Setting& setting) {
    const Digests changed = run(setting);
    for (int round = 0; round < kRounds; ++round) {
      if (changed == first || run(kJudged) != first || run(setting) != changed) return false;
    }
    return true;
  };
  for (const Suspect& suspect : kSuspects) {
    if (holds(suspect.setting)) {
      throw Fault(suspect.code, fmt::format("{}: {}", suspect.finding, difference_));
    }
  }
  return {.changed = true,
          .difference = "the same inputs gave other bits on a repeat: " + difference_};
}

void Trial::make_last_calls() {
  if (bytes_ <= kSmallCaseBytes && workspace_.for_sanitizer) call_on_own_allocations();
  if (!kernel_.audit || bytes_ > kMostAuditedBytes) return;
  stage(kJudged);
  invoke(kernel_.audit);
}

/// A sanitizer knows allocations, not tensors: to it, a read of a guard band is in bounds.
void Trial::call_on_own_allocations() {
  stage(kJudged);
  for (std::size_t i = 0; i < request_.buffers.size(); ++i) {
    if (const auto input = request_.buffers[i].alias_of) {
      frame_.set_data(i, frame_.get()->inputs[*input].data);
    }
    const Guarded& block = blocks_[i];
    const std::size_t bytes = span_bytes(block.tensor);
    if (bytes == 0) continue;
    const std::size_t offset = block.tensor.storage_offset * info(block.tensor.dtype).bytes;
    own_allocations_.push_back(memory_.allocate(offset + bytes));
    std::byte* data = static_cast<std::byte*>(own_allocations_.back().get()) + offset;
    if (block.role != Guarded::Role::output) memory_.copy(data, block.data(kJudged), bytes);
    frame_.set_data(i, data);
  }
  if (kernel_.prepare) invoke(kernel_.prepare);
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

}  // namespace poolcheck::harness
