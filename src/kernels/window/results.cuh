#pragma once

// What the tile and separable kernels share: tests on the tensors' edges, and turning partial
// results into stored values and indices.

#include "kernels/common/fold.cuh"
#include "kernels/common/staging.cuh"
#include "kernels/window/window.hpp"

namespace poolcheck::kernels::window {

/// The type of a partial result. A sum of int32 that is not divided may wrap as it goes.
template <class T, Reduction How, int Divisor>
using Accumulator = Either<How == scaled_sum && same<T, i32> && Divisor != 1, i64, Wide<T>>;

template <Window<int> Geometry>
PC_FN Dims first_tap(Dims output) {
  constexpr Window<int> window = Geometry;
  PC_UNROLL
  for (int axis = depth; axis <= width; ++axis) output[axis] = window.start(axis, output[axis]);
  return output;
}

/// Whether the input has the cell `offset` past `start`, the first tap of some tile. For a constant
/// `offset`, only the edges that some tile can meet are tested.
template <Tiling Plan, Window<int> Geometry, int Along>
PC_FN bool has_cell(int start, int offset) {
  constexpr int size = Plan.in[Along];
  constexpr int step = Plan.tile[Along];
  constexpr int least = Geometry.start(Along, 0);
  constexpr int most = Geometry.start(Along, (Plan.out[Along] - 1) / step * step);
  const int at = start + offset;
  return (least + offset >= 0 || at >= 0) && (most + offset < size || at < size);
}

/// Whether the output has the cell `offset` past `first`, a cell of it at a multiple of `Step`.
template <Tiling Plan, int Along, int Step = Plan.tile[Along]>
PC_FN bool has_output(int first, int offset) {
  constexpr int size = Plan.out[Along];
  return offset <= (size - 1) % Step || first + offset < size;
}

/// The values of `Lanes` partial results, side by side.
template <class T, int Lanes, class Partial>
PC_FN Vec<T, Lanes> packed_values(const Partial* row) {
  if constexpr (Partial::lanes == 2) {
    constexpr int last = (Lanes - 1) / 2;
    Vec<T, Lanes> vec;
    PC_UNROLL
    for (int i = 0; i < vec.word_count; ++i) {
      vec.words[i] = sizeof(T) == 2 ? row[i].value
                                    : __byte_perm(row[2 * i].value,
                                                  row[lesser(2 * i + 1, last)].value, 0x7531);
    }
    return vec;
  } else {
    decltype(row->value) values[Lanes];
    PC_UNROLL
    for (int lane = 0; lane < Lanes; ++lane) values[lane] = row[lane].value;
    return Vec<T, Lanes>::narrowed(values);
  }
}

/// A block's outputs. If they are staged, they lie in shared memory from `SharedAt`.
template <class T, Tiling Plan, Window<int> Geometry, Reduction How, int SharedAt>
class Results {
  static constexpr int channels = Plan.tile[channel];
  static constexpr int indices_at =
      SharedAt + Plan.indices_at(sizeof(T)) - Plan.outputs_at(sizeof(T));

 public:
  PC_FN Results(const Tensors& tensors, const Region& outputs)
      : values_(tensors.out[0], outputs), indices_(tensors.out[1], outputs) {}

  /// Stores `Lanes` neighbours along the fastest axes, whose labels count from their windows' first
  /// cells. The first is the output's cell `at`, and the block's cell `local`.
  template <int Lanes, class Partial>
  PC_FN void put(const Partial* row, const Dims& local, const Dims& at) const {
    put_row(values_, values_of<Lanes>(row, at), local, at);
    if constexpr (How == max_with_index) put_row(indices_, indices_of<Lanes>(row, at), local, at);
  }

  /// The whole block calls this last.
  PC_FN void flush(const Region& outputs) const {
    if constexpr (Plan.stage_out != 0) __syncthreads();
    values_.flush(outputs);
    if constexpr (How == max_with_index) indices_.flush(outputs);
  }

 private:
  template <int Lanes, class Partial>
  PC_FN static Vec<T, Lanes> values_of(const Partial* row, const Dims& at) {
    if constexpr (How == scaled_sum) {
      constexpr Window<int> window = Geometry;
      constexpr Dims in = Plan.in;
      decltype(row->value) values[Lanes];
      PC_UNROLL
      for (int lane = 0; lane < Lanes; ++lane) {
        Dims output = at;
        output[width] += lane / channels;
        values[lane] =
            averaged<T, window.fixed_divisor>(row[lane].value, window.divisor(output, in, in));
      }
      return Vec<T, Lanes>::narrowed(values);
    } else {
      return packed_values<T, Lanes>(row);
    }
  }

  template <int Lanes, class Partial>
  PC_FN static Vec<u32, Lanes> indices_of(const Partial* row, const Dims& at) {
    constexpr Window<int> window = Geometry;
    constexpr Dims in = Plan.in;
    Vec<u32, Lanes> vec;
    PC_UNROLL
    for (int lane = 0; lane < Lanes; ++lane) {
      int corner = 0;
      int first_real = 0;
      PC_UNROLL
      for (int axis = depth; axis <= width; ++axis) {
        const int output = at[axis] + (axis == width ? lane / channels : 0);
        const int start = window.start(axis, output);
        corner = corner * in[axis] + start;
        first_real = first_real * in[axis] + (window.dilation[axis] == 1
                                                  ? greater(start, 0)
                                                  : window.taps(axis, output, in[axis], 0).first);
      }
      // Padding never beats a tap, so the label names padding only when it is still 0, in a window
      // of minus infinities. The answer is then the first real tap, which no other label precedes.
      const u32 label = row[lane / Partial::lanes].lane(lane % Partial::lanes).label;
      const int index = corner + static_cast<int>(label);
      constexpr bool padded = window.pad[depth] + window.pad[height] + window.pad[width] > 0;
      vec.words[lane] = padded ? greater(index, first_real) : index;
    }
    return vec;
  }

  template <class Out, class Held, int Lanes>
  PC_FN static void put_row(const Out& out, const Vec<Held, Lanes>& row, const Dims& local,
                            const Dims& at) {
    PC_UNROLL
    for (int lane = 0; lane < Lanes; lane += Out::width) {
      const int cell = lane / channels;
      if (has_output<Plan, width, Lanes / channels>(at[width], cell)) {
        out.put(dot(local, Out::pitch()) + cell * Out::pitch()[width] + lane % channels,
                row.template part<Out::width>(lane));
      }
    }
  }

  Output<T, Plan, SharedAt> values_;
  Output<i64, Plan, indices_at, u32> indices_;
};

}  // namespace poolcheck::kernels::window
