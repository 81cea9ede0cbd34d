#pragma once

#include <vector>

#include "judge/answer.hpp"

namespace poolcheck::judge {

/// An Answer in the output's dtype. Rounding is monotonic, so a value within a band rounds to one
/// between its rounded ends: that is the one rounding allowed, and it is to nearest.
class Accepted {
 public:
  Accepted(const Answer& answer, Dtype dtype, at::Device device);

  [[nodiscard]] const at::Tensor& value() const { return ranges_.front().value; }
  /// Where this output, which is `outputs[own]`, is right.
  [[nodiscard]] at::Tensor holds(const Tensors& outputs, std::size_t own) const;
  /// How far from `value` each element may lie, in float64.
  [[nodiscard]] at::Tensor bounds() const;
  /// Whether some element must be a finite number near its `value`.
  [[nodiscard]] bool pins_a_number() const;
  /// The outputs in the order that `value` has.
  [[nodiscard]] Tensors in_order(const Tensors& outputs) const {
    return reorder_ ? reorder_(outputs) : outputs;
  }

 private:
  struct Range {
    at::Tensor value, low, high, where;
  };
  std::vector<Range> ranges_;
  at::Tensor may_overflow_;
  at::Tensor undefined_;
  decltype(Answer::also_right) also_right_;
  decltype(Answer::reorder) reorder_;
};

/// A kernel's results in one slice, held against what is accepted there.
struct Comparison {
  /// `stated` has a case file's values, or is empty.
  Comparison(std::vector<Accepted> all_accepted, const Tensors& given, Tensors all_stated);

  std::vector<Accepted> accepted;
  Tensors actual;
  Tensors stated;
  Tensors wrong;  ///< For each result, where it is.
  Shape wrong_counts;
  /// For each result, its errors' root mean square over the most allowed. Empty where none applies.
  std::vector<double> spreads;

  [[nodiscard]] bool is_too_spread(std::size_t result) const {
    return !spreads.empty() && spreads[result] > 1;
  }
  [[nodiscard]] bool passed() const;
};

}  // namespace poolcheck::judge
