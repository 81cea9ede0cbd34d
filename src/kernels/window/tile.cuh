#pragma once

// Small windows. A thread computes a tile of outputs: it loads each row of taps once, reduces along
// the row, and folds the result into every output that the row belongs to. All loops unroll, so the
// tests on padding remain only for the taps that can meet it.

#include "kernels/window/results.cuh"
#include "kernels/window/tile.hpp"

namespace poolcheck::kernels::window {

template <class T, TileConfig Config>
class Tile {
  static constexpr Tiling plan = Config.tiling;
  static constexpr auto how = static_cast<Reduction>(Config.reduction);
  using In = Input<T, plan>;
  using Out = Results<T, plan, Config.window, how, plan.outputs_at(sizeof(T))>;
  using Value = Accumulator<T, how, Config.window.fixed_divisor>;
  using Partial = Either<Config.paired != 0, PairFold<how, T>, Fold<how, Value>>;

  // A row of the tile has `lanes` outputs. Its taps are loaded as aligned pieces of `load`
  // elements, which start `lead` cells before the first tap.
  static constexpr int channels = plan.tile[channel];
  static constexpr int lanes = plan.tile[width] * channels;
  static constexpr int partials = ceil_div(lanes, Partial::lanes);
  static constexpr int load = plan.load;
  static constexpr int cells = load / channels;
  static constexpr int lead = round_up(Config.window.pad[width], cells) - Config.window.pad[width];
  static constexpr int pieces =
      ceil_div(lead + Config.window.reach(width, plan.tile[width]), cells);
  using Row = Vec<T, load>[pieces];

  // The tile's rows of outputs, and the rows of inputs from its first tap to its last.
  static constexpr int out_rows = plan.tile[batch] * plan.tile[depth] * plan.tile[height];
  static constexpr int in_slices = Config.window.reach(depth, plan.tile[depth]);
  static constexpr int in_lines = Config.window.reach(height, plan.tile[height]);
  static constexpr int in_rows = plan.tile[batch] * in_slices * in_lines;

  PC_FN static Dims in_row(int row) {
    return {{row / (in_slices * in_lines), row / in_lines % in_slices, row % in_lines, 0, 0}};
  }

  PC_FN static Dims out_row(int row) {
    constexpr int slices = plan.tile[depth];
    constexpr int lines = plan.tile[height];
    return {{row / (slices * lines), row / lines % slices, row % lines, 0, 0}};
  }

  /// The element of a Row that is tap `tap` of output `lane`.
  PC_FN static constexpr int element(int lane, int tap) {
    constexpr int stride = Config.window.stride[width];
    constexpr int dilation = Config.window.dilation[width];
    return (lead + lane / channels * stride + tap * dilation) * channels + lane % channels;
  }

  struct Part {
    int first;
    int count;
  };

  /// The narrowest load that gets what the taps need of a piece.
  PC_FN static constexpr Part needed(int piece) {
    int low = load;
    int high = -1;
    for (int i = 0; i < lanes * Config.window.kernel[width]; ++i) {
      const int at = element(i % lanes, i / lanes) - piece * load;
      if (at < 0 || at >= load) continue;
      low = lesser(low, at);
      high = greater(high, at);
    }
    if (high < 0) return {0, 0};
    int count = lesser(load, greater(4 / static_cast<int>(sizeof(T)), 1));
    while (low / count != high / count) count *= 2;
    return {low / count * count, count};
  }

  template <int Along>
  PC_FN static bool exists(const Dims& start, int offset) {
    return has_cell<plan, Config.window, Along>(start[Along], offset);
  }

  template <int Piece = 0>
  PC_FN static void load_row(Row& row, const T* from, const Dims& start, bool row_exists) {
    constexpr Part part = needed(Piece);
    constexpr int offset = Piece * cells - lead;
    row[Piece] = Vec<T, load>::filled(neutral<how, T>());
    if constexpr (part.count > 0) {
      if (row_exists && exists<width>(start, offset)) {
        row[Piece].template load<In::space, part.first, part.count>(from +
                                                                    offset * In::pitch()[width]);
      }
    }
    if constexpr (Piece + 1 < pieces) load_row<Piece + 1>(row, from, start, row_exists);
  }

  PC_FN static Partial tap_of(const Row& row, int partial, int tap) {
    constexpr int dilation = Config.window.dilation[width];
    const u32 label = tap * dilation;
    const int i = element(partial * Partial::lanes, tap);
    if constexpr (Partial::lanes == 1) {
      return Partial::of(row[i / load], i % load, label);
    } else {
      // An odd output out is paired with itself, or with whatever shares its word.
      constexpr int size = sizeof(T);
      const bool alone = 2 * partial + 1 == lanes;
      const int j = alone ? i : element(2 * partial + 1, tap);
      const int low = i % load * size;
      const int high = j % load * size;
      const u32 word = row[i / load].words[low / 4];
      const bool in_place =
          low % 4 == 2 - size && (alone || (j / load == i / load && high == low + 2));
      const u32 bytes = size == 2 ? 0x5410 + low % 4 * 0x11 + high % 4 * 0x1100
                                  : 0x4400 + low % 4 * 0x11 + high % 4 * 0x1100;
      return {in_place ? word : __byte_perm(word, row[j / load].words[high / 4], bytes),
              label * 0x10001U};
    }
  }

  /// Whether the cell `offset` past the tile's first tap is a tap of its output `output`.
  template <int Along>
  PC_FN static constexpr bool is_tap(int offset, int output) {
    constexpr int stride = Config.window.stride[Along];
    constexpr int dilation = Config.window.dilation[Along];
    constexpr int reach = Config.window.reach(Along, 1);
    const int gap = offset - output * stride;
    return gap >= 0 && gap < reach && gap % dilation == 0;
  }

  /// Whether it is a tap of any.
  template <int Along>
  PC_FN static bool used(int offset) {
    constexpr u64 taps = [] {
      u64 bits = 0;
      for (int i = 0; i < 64 * plan.tile[Along]; ++i)
        bits |= u64{is_tap<Along>(i % 64, i / 64)} << i % 64;
      return bits;
    }();
    return offset >= 64 || (taps >> offset & 1) != 0;
  }

  /// The distance in cells from output row `to`'s first tap to input row `from`, if that is one of
  /// its taps; else -1.
  PC_FN static int distance(int from, int to) {
    constexpr int line = plan.in[width];
    constexpr int slice = line * plan.in[height];
    constexpr int down = Config.window.stride[height];
    constexpr int deeper = Config.window.stride[depth];
    const Dims source = in_row(from);
    const Dims target = out_row(to);
    if (source[batch] != target[batch] || !is_tap<depth>(source[depth], target[depth]) ||
        !is_tap<height>(source[height], target[height])) {
      return -1;
    }
    return (source[depth] - target[depth] * deeper) * slice +
           (source[height] - target[height] * down) * line;
  }

  PC_FN static void reduce(Partial (&results)[out_rows][partials], const T* from,
                           const Dims& start) {
    constexpr int taps = Config.window.kernel[width];
    Row rows[in_rows];
    const auto fetch = [&](int row) {
      const Dims at = in_row(row);
      load_row(rows[row], from + dot(at, In::pitch()), start,
               used<depth>(at[depth]) && used<height>(at[height]) &&
                   exists<batch>(start, at[batch]) && exists<depth>(start, at[depth]) &&
                   exists<height>(start, at[height]));
    };
    // Loads from global memory all come first, so that they are in flight together.
    if constexpr (In::space != shared_space) {
      PC_UNROLL
      for (int row = 0; row < in_rows; ++row) fetch(row);
    }
    PC_UNROLL
    for (int row = 0; row < in_rows; ++row) {
      if constexpr (In::space == shared_space) fetch(row);
      Partial across[partials];
      PC_UNROLL
      for (int i = 0; i < partials; ++i) {
        across[i] = tap_of(rows[row], i, 0);
        PC_UNROLL
        for (int tap = 1; tap < taps; ++tap) across[i].append(tap_of(rows[row], i, tap));
      }
      PC_UNROLL
      for (int to = 0; to < out_rows; ++to) {
        const int cells_on = distance(row, to);
        PC_UNROLL
        for (int i = 0; i < partials; ++i) {
          if (cells_on == 0) results[to][i] = across[i];
          if (cells_on > 0) results[to][i].append(across[i].moved(cells_on));
        }
      }
    }
  }

 public:
  PC_FN static void run(const Tensors& tensors) {
    const Region outputs = block_outputs<plan>();
    const In in(tensors.in[0], first_tap<Config.window>(outputs.origin));
    const Out out(tensors, outputs);
    const auto [local, active] = thread_outputs<plan, plan.tile>(threadIdx.x, outputs);
    const Dims first = outputs.origin + local;
    In::wait();

    if (active) {
      const Dims start = first_tap<Config.window>(first);
      Partial results[out_rows][partials];
      reduce(results, in.at(start), start);
      PC_UNROLL
      for (int row = 0; row < out_rows; ++row) {
        const Dims step = out_row(row);
        if (has_output<plan, batch>(first[batch], step[batch]) &&
            has_output<plan, depth>(first[depth], step[depth]) &&
            has_output<plan, height>(first[height], step[height])) {
          out.template put<lanes>(results[row], local + step, first + step);
        }
      }
    }
    out.flush(outputs);
  }
};

}  // namespace poolcheck::kernels::window
