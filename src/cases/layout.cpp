#include "cases/layout.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "spec/bind.hpp"

namespace poolcheck::cases {
namespace {

/// In the order of Layout.
constexpr std::array<std::string_view, 9> kNames = {"contiguous",  "channels-last", "transposed",
                                                    "padded-rows", "padded-items",  "stepped",
                                                    "expanded",    "channel-slice", "swapped"};

/// PyTorch has the format for ranks 4 and 5 only.
bool has_channels_last(const Shape& shape) { return shape.size() == 4 || shape.size() == 5; }

bool is_channels_last(const TensorDesc& tensor) {
  return !tensor.strides.empty() && tensor.strides == channels_last_strides(tensor.shape);
}

Shape explicit_strides(Layout layout, Shape shape) {
  Shape strides = contiguous_strides(shape);
  switch (layout) {
    case Layout::contiguous:
      break;
    case Layout::channels_last:
      return has_channels_last(shape) ? channels_last_strides(shape) : strides;
    case Layout::transposed:
      std::ranges::reverse(shape);
      strides = contiguous_strides(shape);
      std::ranges::reverse(strides);
      break;
    case Layout::padded_rows:
      shape.back() += 3;
      return contiguous_strides(shape);
    case Layout::padded_items:
      if (shape.size() > 1) shape[1] *= 2;
      return contiguous_strides(shape);
    case Layout::stepped:
      for (std::int64_t& stride : strides) stride *= 2;
      break;
    case Layout::expanded: {
      const std::size_t axis = (shape.size() - 1) / 2;
      shape[axis] = 1;
      strides = contiguous_strides(shape);
      strides[axis] = 0;
      break;
    }
    case Layout::channel_slice:
      if (!has_channels_last(shape)) break;
      shape[1] += 3;
      return channels_last_strides(shape);
    case Layout::swapped:
      if (shape.size() < 3) break;
      std::swap(shape.end()[-2], shape.end()[-3]);
      strides = contiguous_strides(shape);
      std::swap(strides.end()[-2], strides.end()[-3]);
      break;
  }
  return strides;
}

}  // namespace

std::string_view to_string(Layout layout) { return kNames.at(static_cast<std::size_t>(layout)); }

Shape strides_in(Layout layout, const Shape& shape) {
  if (shape.empty()) return {};
  const Shape strides = explicit_strides(layout, shape);
  return strides == contiguous_strides(shape) ? Shape{} : strides;
}

std::size_t top_rank(const Call& call) {
  std::size_t rank = 0;
  for (const TensorDesc& input : call.inputs) rank = std::max(rank, input.shape.size());
  return rank;
}

Call laid_out(Call call, Layout layout) {
  for (TensorDesc& input : call.inputs) input.strides = strides_in(layout, input.shape);
  return call;
}

Shape strides_like(const TensorDesc& tensor, const Shape& shape) {
  if (tensor.strides.empty()) return {};
  if (is_channels_last(tensor)) return channels_last_strides(shape);
  std::vector<std::size_t> innermost_first(shape.size());
  std::iota(innermost_first.rbegin(), innermost_first.rend(), 0);
  std::ranges::stable_sort(innermost_first, {}, [&](auto axis) { return tensor.strides[axis]; });
  Shape strides(shape.size(), 0);
  std::int64_t old_extent = 1;
  std::int64_t new_extent = 1;
  for (const std::size_t axis : innermost_first) {
    if (tensor.strides[axis] == 0) continue;
    strides[axis] = new_extent + std::max<std::int64_t>(tensor.strides[axis] - old_extent, 0);
    old_extent = tensor.strides[axis] * std::max<std::int64_t>(tensor.shape[axis], 1);
    new_extent = strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Call laid_out_like(Call call, const Call& model) {
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    TensorDesc& tensor = call.inputs[input];
    const TensorDesc& like = model.inputs[input];
    if (!tensor.present || like.shape.size() != tensor.shape.size()) continue;
    tensor.strides = strides_like(like, tensor.shape);
  }
  return call;
}

void scatter_inputs(Call& call, Rng& rng) {
  for (TensorDesc& input : call.inputs) {
    if (!input.present) continue;
    const auto layout = rng.between(0, static_cast<int>(Layout::swapped));
    if (rng.one_in(2)) input.strides = strides_in(static_cast<Layout>(layout), input.shape);
    if (rng.one_in(2)) input.storage_offset = rng.between(1, 8);
  }
}

Promise::Promise(const spec::OpSpec& op)
    : any_strides_(op.check.any_strides),
      any_offset_(op.check.any_offset),
      channels_last_(op.check.channels_last),
      declared_(op.inputs.size()) {
  for (std::size_t row = 0; row < op.workloads.size() && !any_strides_; ++row) {
    const spec::Workload& workload = op.workloads[row];
    if (workload.dtypes.empty()) continue;
    channels_last_ = channels_last_ || workload.channels_last;
    const spec::Binding bound = spec::bind_workload(op, row, workload.dtypes.front());
    for (std::size_t input = 0; input < bound.call.inputs.size(); ++input) {
      if (bound.call.inputs[input].present) declared_[input].push_back(bound.call.inputs[input]);
    }
  }
}

bool Promise::covers(const Call& call) const {
  const std::size_t rank = top_rank(call);
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    const TensorDesc& tensor = call.inputs[input];
    if (tensor.present && !covers(tensor, input, tensor.shape.size() == rank)) return false;
  }
  return true;
}

bool Promise::covers(const TensorDesc& tensor, std::size_t input, bool has_top_rank) const {
  if (tensor.storage_offset != 0 && !any_offset_) return false;
  if (any_strides_ || (channels_last_ && is_channels_last(tensor))) return true;
  if (declared_[input].empty()) return tensor.strides.empty();
  return std::ranges::any_of(declared_[input], [&](const TensorDesc& declared) {
    if (declared.strides.empty()) return tensor.strides.empty();
    // An operand that broadcasts against a channels-last tensor has no such format.
    if (declared.shape.size() != tensor.shape.size())
      return tensor.strides.empty() && !has_top_rank;
    return strides_of(tensor) == strides_like(declared, tensor.shape);
  });
}

}  // namespace poolcheck::cases
