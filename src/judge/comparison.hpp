#pragma once

#include "judge/answer.hpp"
#include "judge/expected.hpp"
#include "judge/slices.hpp"

namespace poolcheck::judge {

/// How many wrong elements of an output a verdict shows.
inline constexpr std::int64_t kExamples = 5;

/// Real numbers of a type that LibTorch can compare, which the 8-bit floats are not.
at::Tensor comparable(const at::Tensor& tensor);

/// An Answer in the output's dtype. Rounding is monotonic, so a value within a band rounds to one
/// between its rounded ends: that is the one rounding allowed, and it is to nearest.
class Accepted {
 public:
  Accepted(const Answer& answer, Dtype dtype, at::Device device);

  [[nodiscard]] const at::Tensor& value() const { return ranges_.front().value; }
  /// Where this output, which is `outputs[own]`, is right.
  [[nodiscard]] at::Tensor holds(const Tensors& outputs, std::size_t own) const;
  [[nodiscard]] double bound_at(std::int64_t position) const;

 private:
  struct Range {
    at::Tensor value, low, high, where;
  };
  std::vector<Range> ranges_;
  at::Tensor may_overflow_;
  at::Tensor undefined_;
  decltype(Answer::also_right) also_right_;
};

/// The outputs in one slice.
struct Comparison {
  std::vector<Accepted> accepted;
  Tensors actual;
  Tensors stated;  ///< A case file's values, or none.

  [[nodiscard]] at::Tensor wrong(std::size_t output) const;
  /// Adds wrong elements until there are kExamples.
  void add_examples(std::size_t output, const Slice& slice, std::vector<Mismatch>& examples) const;
};

}  // namespace poolcheck::judge
