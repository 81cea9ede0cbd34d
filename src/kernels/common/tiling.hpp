#pragma once

// How a tiled kernel shares out a dense tensor, and lays boxes of it in shared memory. The planners
// and the kernels both work from these constants. Host and device.

#include "kernels/common/images.hpp"

namespace poolcheck::kernels {

/// Sizes or places in a dense tensor whose channel axis is the fastest. A tensor with planes has
/// one channel, and a plane for each batch item.
using Dims = PerAxis<int>;

PC_FN constexpr int volume(const Dims& dims) {
  return dims[batch] * dims[depth] * dims[height] * dims[width] * dims[channel];
}

PC_FN constexpr Dims dense_strides(const Dims& size) {
  Dims stride{{1, 1, 1, 1, 1}};
  for (int axis = channel; axis > batch; --axis) stride[axis - 1] = stride[axis] * size[axis];
  return stride;
}

/// A box of a tensor as it lies in shared memory. It is copied as spans, each contiguous in the
/// tensor. Every element keeps its place within a vector, so whole aligned vectors can be copied
/// whatever the tensor's widths, and rows that are aligned there stay aligned here.
struct Box {
  Dims size;    ///< The tensor's.
  Dims extent;  ///< The box's, at most.
  Dims pitch;   ///< Strides in shared memory.
  int vector;   ///< Elements in one copy.
  int cut;      ///< The axis that spans run along. They take in all the faster axes whole.
  int spans;
  int copies;    ///< For one span, at most.
  int elements;  ///< Of shared memory.
};

PC_FN constexpr Box make_box(const Dims& size, const Dims& extent, int vector) {
  Box box{size, extent, dense_strides(size), vector, batch, 1, 0, 0};
  for (int axis = batch; axis < axes; ++axis) {
    box.extent[axis] = lesser(extent[axis], size[axis]);
    if (extent[axis] < size[axis]) box.cut = axis;
  }
  box.copies = ceil_div(box.extent[box.cut] * box.pitch[box.cut] + vector - 1, vector);
  box.elements = box.copies * vector;
  for (int axis = box.cut - 1; axis >= batch; --axis) {
    // The spare vector keeps the rounded-out ends of two spans apart.
    box.pitch[axis] = box.elements + vector + box.pitch[axis] % vector;
    box.elements += round_up((box.extent[axis] - 1) * box.pitch[axis], vector);
    box.spans *= box.extent[axis];
  }
  return box;
}

struct Tiling {
  Dims in;
  Dims out;
  Dims tile;     ///< The outputs of a thread.
  Dims threads;  ///< The threads of a block.
  Dims reach;    ///< The inputs that a block may read.
  int load;      ///< Elements in one load: neighbours along the fastest axis.
  int store;     ///< And in one store.
  int stage_in;  ///< Whether a block first copies its inputs to shared memory.
  int stage_out;
  int reread;    ///< Whether inputs that are not staged stay in the caches for other threads.
  int team = 1;  ///< If several threads share each tile, `threads` counts their teams.
  /// If not 0, a block has this many threads, which take the tiles that `threads` counts in turns.
  int workers = 0;

  /// The outputs of a block.
  [[nodiscard]] PC_FN constexpr Dims share() const {
    Dims product{};
    for (int axis = batch; axis < axes; ++axis) product[axis] = tile[axis] * threads[axis];
    return product;
  }

  [[nodiscard]] PC_FN constexpr Dims blocks() const {
    Dims count = share();
    for (int axis = batch; axis < axes; ++axis) count[axis] = ceil_div(out[axis], count[axis]);
    return count;
  }

  /// Copies and shuffles take whole warps.
  [[nodiscard]] PC_FN constexpr int block_size() const {
    if (workers != 0) return workers;
    return round_up(volume(threads) * team, stage_in + stage_out + team > 1 ? 32 : 1);
  }

  // Shared memory holds the inputs, then the outputs, then their indices in 32 bits.
  [[nodiscard]] PC_FN constexpr Box in_box(int bytes) const {
    return make_box(in, reach, 16 / bytes);
  }
  [[nodiscard]] PC_FN constexpr Box out_box(int bytes) const {
    return make_box(out, share(), 16 / bytes);
  }
  [[nodiscard]] PC_FN constexpr int outputs_at(int bytes) const {
    return stage_in != 0 ? in_box(bytes).elements * bytes : 0;
  }
  [[nodiscard]] PC_FN constexpr int indices_at(int bytes) const {
    return outputs_at(bytes) + (stage_out != 0 ? out_box(bytes).elements * bytes : 0);
  }
  [[nodiscard]] PC_FN constexpr int shared_bytes(int bytes, bool indices) const {
    return indices_at(bytes) + (stage_out != 0 && indices ? out_box(8).elements * 4 : 0);
  }
};

}  // namespace poolcheck::kernels
