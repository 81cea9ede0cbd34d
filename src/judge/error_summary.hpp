#pragma once

#include "judge/comparison.hpp"
#include "judge/slices.hpp"
#include "report/accuracy.hpp"

namespace poolcheck::judge {

/// Gathers one result's error figures, slice by slice.
class ErrorSummary {
 public:
  ErrorSummary(TensorDesc tensor, std::size_t result)
      : tensor_(std::move(tensor)), result_(result) {}

  void add(const Comparison& comparison, const Slice& slice);

  [[nodiscard]] report::OutputResult figures() const;
  /// What is wrong, in words; empty if nothing is.
  [[nodiscard]] std::string finding() const;
  /// Whether NaN or an infinity is on either side of a wrong element.
  [[nodiscard]] bool has_non_finite() const { return non_finite_ > 0; }
  /// The errors' norm over the answer's; 0 for integers.
  [[nodiscard]] double relative_error() const;

 private:
  void add_examples(const Comparison& comparison, const Slice& slice);

  TensorDesc tensor_;
  std::size_t result_;
  std::int64_t wrong_ = 0;
  std::int64_t non_finite_ = 0;
  double spread_ = 0;
  double max_ulps_ = 0;
  double error_norm_ = 0;
  double answer_norm_ = 0;
  std::vector<std::pair<double, report::Mismatch>>
      worst_;                ///< With their errors over their bounds.
  at::Tensor wrong_places_;  ///< Undefined until one is found.
};

}  // namespace poolcheck::judge
