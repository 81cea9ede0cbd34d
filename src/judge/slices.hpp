#pragma once

#include <optional>
#include <vector>

#include "base/params.hpp"
#include "ref/reference.hpp"

namespace poolcheck::judge {

/// A part of a call that can be worked out alone: a box within the outputs' leading axes.
struct Slice {
  Shape start;
  Shape length;
  /// For each input, its axis that meets the outputs' first, which is negative for a broadcast
  /// input of lower rank. Nothing for an input that every slice needs whole.
  std::vector<std::optional<std::int64_t>> first_axes;

  [[nodiscard]] at::Tensor of_output(at::Tensor tensor) const;
  [[nodiscard]] Tensors of_inputs(Tensors inputs) const;
  [[nodiscard]] Shape of_shape(Shape output) const;
};

/// Slices that cover the outputs in order, each of at most `limit` elements where the op allows it.
std::vector<Slice> cut_into_slices(const ref::Reference& reference, const Params& params,
                                   const Tensors& inputs, const std::vector<TensorDesc>& outputs,
                                   std::int64_t limit);

/// The most elements of any of these tensors, or of that shape.
std::int64_t most_elements(const Tensors& inputs, const Shape& output);

}  // namespace poolcheck::judge
