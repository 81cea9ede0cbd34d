// Negation, of other_ops.yaml. These kernels' arithmetic is right: only the guards can tell.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <vector>

#include "tensor.hpp"

KERNEL(right)
// Unwritten outputs.
KERNEL(skips_the_last_element)
KERNEL(skips_zeros)
KERNEL(skips_nans)
KERNEL(skips_minus_ones)
KERNEL(writes_only_true)
KERNEL(writes_only_false)
KERNEL(adds_to_the_output)
KERNEL(adds_to_scratch)
// Memory that is not the kernel's.
KERNEL(stores_a_whole_last_vector)
KERNEL(stores_before_the_start)
KERNEL(overruns_scratch)
KERNEL(reads_past_the_end)
KERNEL(works_in_place)
// State between calls.
KERNEL(order_of_sums_varies)
KERNEL(sign_of_zero_varies)
KERNEL(keeps_results_by_shape)
KERNEL(keeps_results_by_address)
KERNEL(keeps_the_first_address)
// No answer at all.
KERNEL(crashes)
KERNEL(hangs)
KERNEL(exits)
KERNEL(throws)
KERNEL(refuses_a_declared_workload)
KERNEL(prints_a_pass)

namespace faults {
namespace {

template <class T>
class Negation {
 public:
  Negation(const pc_call& call, Bug bug)
      : call_(call), input_(call.inputs[0]), bug_(bug), count_(pc_numel(&input_)) {
    // As a captured graph does, or a descriptor that is built once for each shape.
    static std::map<Index, void*> first_addresses;
    if (bug == keeps_the_first_address && count_ == kOneSize) {
      input_.data = first_addresses.emplace(count_, input_.data).first->second;
    }
  }

  void run() {
    const std::vector<T> values = recalled(computed());
    const DLTensor& output = call_.outputs[0];
    for (Index i = 0; i < count_; ++i) {
      if (skips(i, values[i])) continue;
      store(output, i, bug_ == adds_to_the_output ? values[i] + load<T>(output, i) : values[i]);
      if (bug_ == works_in_place) store(input_, i, values[i]);
    }
    for (Index i = count_; bug_ == stores_a_whole_last_vector && i % 4 != 0; ++i) {
      store(output, i, T{});
    }
    if (bug_ == stores_before_the_start && count_ > 0) store(output, -1, values[0]);
  }

 private:
  /// A kept pointer may be freed by the time that another case has its size.
  static constexpr Index kOneSize = 1025;

  std::vector<T> computed() {
    std::vector<T> values(count_);
    for (Index i = 0; i < count_; ++i) {
      const T value = load<T>(input_, i);
      values[i] = input_.dtype.code == kDLBool ? 1 - value : -value;
    }
    if (count_ == 0) return values;
    // Masks the stray value by multiplying, which is harmless until that value is NaN.
    if (bug_ == reads_past_the_end) values.back() += 0 * load<T>(input_, count_);
    if (bug_ == adds_to_scratch || bug_ == overruns_scratch) {
      auto* scratch = static_cast<T*>(call_.scratch(&call_, sizeof(T)));
      if (bug_ == adds_to_scratch) values[0] += *scratch;
      scratch[bug_ == overruns_scratch ? 1 : 0] = values[0];
    }
    // As atomic additions do: the last bit depends on which of them came first.
    static int calls = 0;
    if (bug_ == order_of_sums_varies && ++calls % 3 == 0)
      values[0] = std::nextafter(values[0], 0.0F);
    // Both zeros are right, so only the repeat's bits show this.
    if (bug_ == sign_of_zero_varies) {
      T& value = values[++calls % count_];
      if (value == 0) value = -value;
    }
    return values;
  }

  std::vector<T> recalled(std::vector<T> values) {
    if (bug_ != keeps_results_by_shape && bug_ != keeps_results_by_address) return values;
    static std::map<std::pair<Index, void*>, std::vector<T>> kept;
    void* const address = bug_ == keeps_results_by_address ? input_.data : nullptr;
    return kept.emplace(std::pair(count_, address), values).first->second;
  }

  [[nodiscard]] bool skips(Index number, T value) const {
    if (bug_ == skips_the_last_element) return number == count_ - 1;
    if (bug_ == skips_zeros || bug_ == writes_only_true) return value == 0;
    if (bug_ == writes_only_false) return value == 1;
    return (bug_ == skips_nans && std::isnan(value)) || (bug_ == skips_minus_ones && value == -1);
  }

  const pc_call& call_;
  DLTensor input_;
  Bug bug_;
  Index count_;
};

}  // namespace

pc_status run(const pc_call& call, Bug bug) {
  const Index count = pc_numel(call.inputs);
  if (bug == refuses_a_declared_workload && count == 4096) return PC_UNSUPPORTED;
  // On the empty case alone, since each of these costs a new worker.
  if (count == 0) {
    if (bug == crashes) std::raise(SIGSEGV);
    if (bug == hangs) pause();
    if (bug == exits) _exit(0);
    if (bug == throws) throw std::length_error("nothing to do");
  }
  if (bug == prints_a_pass) {
    std::puts(R"({"status": "pass"})");
    std::fflush(stdout);
    if (count == 1) return PC_OK;
  }
  is_float(call.inputs[0]) ? Negation<float>(call, bug).run() : Negation<Index>(call, bug).run();
  return PC_OK;
}

}  // namespace faults
