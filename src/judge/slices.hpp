#pragma once

#include <vector>

#include "ops/description.hpp"
#include "ref/tensors.hpp"

namespace poolcheck::judge {

/// A part of a call that can be worked out alone: a range along each of its independent axes.
class Slice {
 public:
  /// The whole call. The axes' `of_outputs` are for the results that are judged.
  explicit Slice(std::vector<ops::IndependentAxis> axes);

  [[nodiscard]] Tensors of_inputs(Tensors inputs) const;
  [[nodiscard]] at::Tensor of_result(std::size_t result, at::Tensor whole) const;
  /// Where its part of a result with this shape starts, and the part's own shape.
  [[nodiscard]] std::pair<Shape, Shape> box_in(std::size_t result, Shape whole) const;

  /// Slices that cover this one in order. Each has at most `limit` of the `elements`, where the
  /// axes allow it.
  [[nodiscard]] std::vector<Slice> cut(double elements, double limit) const;

 private:
  struct Range {
    ops::IndependentAxis axis;
    std::int64_t start = 0;  ///< In the axis's parts.
    std::int64_t length = 0;

    [[nodiscard]] at::Tensor of(const at::Tensor& tensor, std::optional<std::int64_t> dim) const;
  };
  std::vector<Range> ranges_;
};

}  // namespace poolcheck::judge
