#pragma once

// A thread computes a strip of outputs, row by row. It finds its columns' cells and weights once,
// blends each input row along the width once, and keeps the last two such rows in registers.

#include "kernels/bilinear/sample.hpp"
#include "kernels/common/staging.cuh"

namespace poolcheck::kernels::bilinear {

/// `Stretched`: the next output row is at most one input row further down.
template <class T, Tiling Plan, bool Stretched>
class Strip {
  using In = Input<T, Plan>;
  using Out = Output<T, Plan, Plan.outputs_at(sizeof(T))>;

  static constexpr int rows = Plan.tile[height];
  static constexpr int columns = Plan.tile[width];
  static constexpr int channels = Plan.tile[channel];
  static constexpr int lanes = columns * channels;
  /// A thread's columns come in groups that one store takes. Between two of them lie the groups of
  /// the block's other threads, so that a warp's stores are side by side.
  static constexpr int group = Plan.store / channels;
  static constexpr int spacing = group * Plan.threads[width];

  /// Offsets in a row, in bytes, in place of cells.
  using Columns = Between<int>[columns];

  struct Line {
    float values[lanes];
  };

  /// The part of the output that is a thread's.
  struct Place {
    Dims first;
    int offset;   ///< Of `first`, for Out::put.
    int rows;     ///< From there to the region's end, or the strip's.
    int columns;  ///< From there to the region's end.
  };

  /// What a thread needs of one input row.
  struct Cells {
    Vec<T, channels> left[columns];
    Vec<T, channels> right[columns];
  };

  PC_FN static Cells fetch(const In& in, const Place& place, int row, const Columns& between) {
    const T* start = in.at({{place.first[batch], 0, row, 0, place.first[channel]}});
    const auto at = [&](int bytes) {
      return load_vec<In::space, channels>(
          reinterpret_cast<const T*>(reinterpret_cast<const u8*>(start) + bytes));
    };
    Cells cells;
    PC_UNROLL
    for (int i = 0; i < columns; ++i) {
      cells.left[i] = at(between[i].first);
      cells.right[i] = at(between[i].second);
    }
    return cells;
  }

  PC_FN static Line across(const Cells& cells, const Columns& between) {
    Line line;
    PC_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      const int i = lane / channels;
      line.values[lane] = blend(widen(cells.left[i].get(lane % channels)),
                                widen(cells.right[i].get(lane % channels)), between[i].weight);
    }
    return line;
  }

  PC_FN static void put_row(const Out& out, const Place& place, int offset, const Line& top,
                            const Line& bottom, float weight) {
    constexpr int narrowest_block = (Plan.out[width] - 1) % Plan.share()[width] + 1;
    PC_UNROLL
    for (int lane = 0; lane < lanes; lane += Out::width) {
      float values[Out::width];
      PC_UNROLL
      for (int i = 0; i < Out::width; ++i) {
        values[i] = blend(top.values[lane + i], bottom.values[lane + i], weight);
      }
      const int column = lane / Out::width * spacing;
      if (column == 0 || column + spacing <= narrowest_block || column < place.columns) {
        out.put(offset + column * Out::pitch()[width], Vec<T, Out::width>::narrowed(values));
      }
    }
  }

  /// Walks down the input, and gives all the output rows that lie between each pair of its rows.
  PC_FN static void stretch(const In& in, const Out& out, const Place& place,
                            const Columns& between, const Scale& scale) {
    constexpr int last = Plan.in[height] - 1;
    constexpr int pitch = Out::pitch()[height];
    int above = scale.locate(place.first[height], last + 1).first;
    float middle = static_cast<float>(place.first[height]) + scale.centre;
    float at = scale.coordinate(middle);
    int offset = place.offset;
    // Counted apart from the offset, it is often the same in a whole warp, which saves work.
    int rows_left = place.rows;
    // From global memory, a row is loaded while the one before it is in use.
    constexpr bool loads_ahead = In::space != shared_space;
    const int lowest_row = scale.locate(place.first[height] + place.rows - 1, last + 1).second;
    const Cells first = fetch(in, place, above, between);
    Cells next;
    if constexpr (loads_ahead) next = fetch(in, place, lesser(above + 1, last), between);
    // False at the strip's end.
    const auto put_rows = [&](const Line& top, Line& bottom) {
      const auto start = static_cast<float>(above);
      const float end = above < last ? start + 1 : -widen(lowest<float>());
      ++above;
      if constexpr (!loads_ahead) next = fetch(in, place, lesser(above, last), between);
      bottom = across(next, between);
      if (loads_ahead && above < lowest_row) next = fetch(in, place, above + 1, between);
      PC_NO_UNROLL
      do {
        put_row(out, place, offset, top, bottom, __saturatef(at - start));
        at = scale.coordinate(++middle);
        offset += pitch;
      } while ((--rows_left != 0) & (at < end));
      return rows_left != 0;
    };
    // The two lines change roles, since moving one into the other would cost an instruction a lane.
    Line even = across(first, between);
    Line odd;
    PC_NO_UNROLL
    while (put_rows(even, odd) && put_rows(odd, even)) {
    }
  }

  /// Each output row has two input rows to itself.
  PC_FN static void shrink(const In& in, const Out& out, const Place& place, const Columns& between,
                           const Scale& scale) {
    Line tops[rows];
    Line bottoms[rows];
    float weights[rows];
    PC_UNROLL
    for (int row = 0; row < rows; ++row) {
      // Rows past the end repeat the last, so that no branch keeps the loads apart.
      constexpr int size = Plan.in[height];
      const Between<int> y = scale.locate(place.first[height] + lesser(row, place.rows - 1), size);
      tops[row] = across(fetch(in, place, y.first, between), between);
      bottoms[row] = across(fetch(in, place, y.second, between), between);
      weights[row] = y.weight;
    }
    PC_UNROLL
    for (int row = 0; row < rows; ++row) {
      const int offset = place.offset + row * Out::pitch()[height];
      if (row < place.rows) put_row(out, place, offset, tops[row], bottoms[row], weights[row]);
    }
  }

  PC_FN static void compute(const In& in, const Out& out, const Place& place,
                            const Scales& scales) {
    constexpr int size = Plan.in[width];
    constexpr int cell_bytes = In::pitch()[width] * sizeof(T);
    Columns between;
    PC_UNROLL
    for (int i = 0; i < columns; ++i) {
      // Groups past the end repeat the first.
      const int from_first = i / group * spacing;
      const int column = (i < group || from_first < place.columns ? from_first : 0) + i % group;
      const Between<int> x = scales.columns.locate(place.first[width] + column, size);
      between[i] = {settled(x.first * cell_bytes), settled(x.second * cell_bytes), x.weight};
    }
    if constexpr (Stretched) {
      stretch(in, out, place, between, scales.rows);
    } else {
      shrink(in, out, place, between, scales.rows);
    }
  }

  PC_FN static Dims first_cell(Dims output, const Scales& scales) {
    constexpr Dims in = Plan.in;
    output[height] = scales.rows.locate(output[height], in[height]).first;
    output[width] = scales.columns.locate(output[width], in[width]).first;
    return output;
  }

 public:
  PC_FN static void run(const Tensors& tensors, const Scales& scales) {
    constexpr Dims step{{1, 1, rows, group, channels}};
    constexpr bool even = Plan.out[height] % rows == 0;
    const Region outputs = block_outputs<Plan>();
    const In in(tensors.in[0], first_cell(outputs.origin, scales));
    const Out out(tensors.out[0], outputs);
    const auto [local, active] = thread_outputs<Plan, step>(threadIdx.x, outputs);
    const Place place{outputs.origin + local, dot(local, Out::pitch()),
                      even ? rows : lesser(rows, outputs.count[height] - local[height]),
                      outputs.count[width] - local[width]};
    In::wait();
    if (active) compute(in, out, place, scales);
    if constexpr (Out::staged) __syncthreads();
    out.flush(outputs);
  }
};

}  // namespace poolcheck::kernels::bilinear
