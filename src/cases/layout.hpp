#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/call.hpp"
#include "cases/rng.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

enum class Layout : std::uint8_t {
  contiguous,
  channels_last,
  transposed,     ///< Dense, with the axes stored in reverse order.
  padded_rows,    ///< A slice of longer rows.
  padded_items,   ///< A slice along axis 1, as `chunk` gives.
  stepped,        ///< Every second element.
  expanded,       ///< One axis has stride 0.
  channel_slice,  ///< Some of the channels of a channels-last tensor.
  swapped,        ///< Dense, with the two axes before the last swapped, as heads and positions are.
};

std::string_view to_string(Layout layout);

/// Empty if that comes to contiguous.
Shape strides_in(Layout layout, const Shape& shape);

/// The highest rank among the inputs.
std::size_t top_rank(const Call& call);

/// Lays out every input that can have this layout.
Call laid_out(Call call, Layout layout);

/// Strides for a new shape of the same rank that keep the tensor's order of axes and its gaps.
Shape strides_like(const TensorDesc& tensor, const Shape& shape);

/// Gives each input the layout that it has in `model`, where their ranks agree.
Call laid_out_like(Call call, const Call& model);

/// Gives some inputs a random layout, and some an offset.
void scatter_inputs(Call& call, Rng& rng);

/// The strides and offsets that a spec promises that its kernel takes: for each input, the layouts
/// that it has in the workloads, and whatever `check.layouts` and `check.alignment` add.
class Promise {
 public:
  explicit Promise(const spec::OpSpec& op);

  [[nodiscard]] bool covers(const Call& call) const;

 private:
  [[nodiscard]] bool covers(const TensorDesc& tensor, std::size_t input, bool has_top_rank) const;

  bool any_strides_;
  bool any_offset_;
  bool channels_last_;
  std::vector<std::vector<TensorDesc>> declared_;  ///< For each input, as the workloads have it.
};

}  // namespace poolcheck::cases
