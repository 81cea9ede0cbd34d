#include "judge/slices.hpp"

#include <ATen/ops/arange.h>

#include <algorithm>

#include "ref/api_names.hpp"

namespace poolcheck::judge {
namespace {

constexpr std::int64_t kProbedRows = 6;

/// Halves the outermost axis that can be halved, until the pieces are small.
void split(const Slice& slice, std::int64_t elements, std::int64_t limit,
           std::vector<Slice>& slices) {
  const auto divisible =
      std::ranges::find_if(slice.length, [](std::int64_t size) { return size > 1; });
  if (elements <= limit || divisible == slice.length.end()) return slices.push_back(slice);
  const auto axis = divisible - slice.length.begin();
  Slice part = slice;
  for (const std::int64_t length : {*divisible / 2, *divisible - *divisible / 2}) {
    part.length[axis] = length;
    split(part, elements / *divisible * length, limit, slices);
    part.start[axis] += length;
  }
}

/// How many leading axes of the outputs are known not to affect one another.
std::int64_t known_free_axes(const ref::Reference& reference, std::int64_t rank) {
  const std::string& name = reference.name();
  if (ref::pooled_axes(name) > 0) return rank - ref::pooled_axes(name);
  if (name == "pool_nd" || name == "interpolate") return 2;
  return reference.is_pointwise() || ref::is_division(name) ? rank : 0;
}

/// Floats that all differ: the case's own may be too plain to show that rows affect one another.
at::Tensor varied(const at::Tensor& tensor) {
  if (!tensor.defined() || !tensor.is_floating_point()) return tensor;
  const at::Tensor position = at::arange(tensor.numel(), tensor.options().dtype(at::kDouble));
  return position.square().sin().view(tensor.sizes());
}

/// Whether a few rows give the same outputs together as they do in two groups.
bool rows_are_free(const ref::Reference& reference, const Params& params, const Tensors& inputs,
                   Slice rows) try {
  rows.length = {kProbedRows};
  Tensors sample = rows.of_inputs(inputs);
  std::ranges::transform(sample, sample.begin(), varied);
  const Tensors together = reference.call(sample, params);
  rows.length = {kProbedRows / 2};
  for (const std::int64_t start : {std::int64_t{0}, kProbedRows / 2}) {
    rows.start = {start};
    const Tensors apart = reference.call(rows.of_inputs(sample), params);
    for (std::size_t i = 0; i < apart.size(); ++i) {
      if (together[i].dim() == 0 || together[i].size(0) != kProbedRows) return false;
      const at::Tensor part = rows.of_output(together[i]);
      constexpr double kNoise = 1e-10;
      if (part.sizes() != apart[i].sizes() || !part.allclose(apart[i], kNoise, kNoise, true)) {
        return false;
      }
    }
  }
  return true;
} catch (const ref::Refused&) {
  return false;
}

/// The whole call as a slice along its first axis, if that is a batch.
std::optional<Slice> as_batch(const ref::Reference& reference, const Params& params,
                              const Tensors& inputs, const std::vector<TensorDesc>& outputs) {
  const at::Tensor& first = inputs.front();
  // Nothing is known of what the user's own function keeps between calls, or costs.
  if (reference.name().empty() || !first.defined() || first.dim() == 0) return std::nullopt;
  const std::int64_t rows = first.size(0);
  const auto has_rows = [&](const TensorDesc& output) {
    return !output.shape.empty() && output.shape.front() == rows;
  };
  if (rows < kProbedRows || !std::ranges::all_of(outputs, has_rows)) return std::nullopt;
  Slice whole{{0}, {rows}};
  for (const at::Tensor& input : inputs) {
    const bool batched = input.defined() && input.dim() == first.dim() && input.size(0) == rows;
    whole.first_axes.push_back(batched ? std::optional<std::int64_t>(0) : std::nullopt);
  }
  const bool floats = first.is_floating_point();
  return floats && rows_are_free(reference, params, inputs, whole) ? std::optional(whole)
                                                                   : std::nullopt;
}

}  // namespace

at::Tensor Slice::of_output(at::Tensor tensor) const {
  for (std::int64_t axis = 0; axis < std::ssize(start); ++axis) {
    tensor = tensor.narrow(axis, start[axis], length[axis]);
  }
  return tensor;
}

Tensors Slice::of_inputs(Tensors inputs) const {
  for (std::size_t i = 0; i < first_axes.size(); ++i) {
    for (std::int64_t axis = 0; first_axes[i] && axis < std::ssize(start); ++axis) {
      const std::int64_t own = *first_axes[i] + axis;
      if (own < 0 || inputs[i].size(own) == 1) continue;
      inputs[i] = inputs[i].narrow(own, start[axis], length[axis]);
    }
  }
  return inputs;
}

Shape Slice::of_shape(Shape output) const {
  std::ranges::copy(length, output.begin());
  return output;
}

std::int64_t most_elements(const Tensors& inputs, const Shape& output) {
  std::int64_t most = element_count(output);
  for (const at::Tensor& input : inputs) {
    if (input.defined()) most = std::max(most, input.numel());
  }
  return most;
}

std::vector<Slice> cut_into_slices(const ref::Reference& reference, const Params& params,
                                   const Tensors& inputs, const std::vector<TensorDesc>& outputs,
                                   std::int64_t limit) {
  const Shape& shape = outputs.front().shape;
  const std::int64_t elements = most_elements(inputs, shape);
  if (elements <= limit) return {Slice{}};

  const std::int64_t rank = std::ssize(shape);
  const std::int64_t axes = std::clamp<std::int64_t>(known_free_axes(reference, rank), 0, rank);
  Slice whole{Shape(axes, 0), Shape(shape.begin(), shape.begin() + axes)};
  for (const at::Tensor& input : inputs) {
    whole.first_axes.push_back(input.defined() ? std::optional(input.dim() - rank) : std::nullopt);
  }
  if (axes == 0) whole = as_batch(reference, params, inputs, outputs).value_or(whole);
  std::vector<Slice> slices;
  split(whole, elements, limit, slices);
  return slices;
}

}  // namespace poolcheck::judge
