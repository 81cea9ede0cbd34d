#include "kernels/window/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/common/planning.hpp"
#include "kernels/window/tile.hpp"

namespace poolcheck::kernels::window {
namespace {

constexpr Axis spatial[] = {depth, height, width};

/// A problem in 32 bits.
struct Shape {
  Element element;
  Dense sizes;
  Window<int> window;
  Reduction reduction;
};

/// Empty if a place in the padded image could pass 32 bits.
std::optional<Window<int>> narrowed(const Window<i64>& wide, const Dense& sizes) {
  constexpr i64 limit = 1 << 30;
  Window<int> window{.count_padding = wide.count_padding != 0};
  double padded_cells = sizes.in[channel];
  for (int axis = batch; axis < axes; ++axis) {
    if (std::max({wide.kernel[axis], wide.stride[axis], wide.dilation[axis], wide.pad[axis]}) >
        1 << 24)
      return {};
    window.kernel[axis] = static_cast<int>(wide.kernel[axis]);
    window.stride[axis] = static_cast<int>(wide.stride[axis]);
    window.dilation[axis] = static_cast<int>(wide.dilation[axis]);
    window.pad[axis] = static_cast<int>(wide.pad[axis]);
  }
  for (const Axis axis : spatial) {
    padded_cells *= static_cast<double>(
        std::max(wide.reach(axis, sizes.out[axis]), sizes.in[axis] + wide.pad[axis]));
  }
  if (padded_cells > limit || std::abs(wide.fixed_divisor) > limit) return {};
  window.fixed_divisor = static_cast<int>(wide.fixed_divisor);
  return window;
}

/// Makes the divisor a constant where every window counts the same taps.
void settle_divisor(Shape& shape) {
  Window<int>& window = shape.window;
  if (shape.reduction != scaled_sum) window.fixed_divisor = 1;
  if (window.fixed_divisor != 0) return;
  const auto whole = [&](Axis axis) {
    const int in = shape.sizes.in[axis];
    return window.counted(axis, 0, in) == window.kernel[axis] &&
           window.counted(axis, shape.sizes.out[axis] - 1, in) == window.kernel[axis];
  };
  if (std::ranges::all_of(spatial, whole)) window.fixed_divisor = volume(window.kernel);
}

/// Joins the slower axes to the width while the window covers them whole: a longer row.
void join_whole_axes(Shape& shape) {
  Window<int>& window = shape.window;
  Dims& in = shape.sizes.in;
  const auto whole = [&](Axis axis) {
    return window.kernel[axis] == in[axis] && window.pad[axis] == 0 && window.dilation[axis] == 1 &&
           shape.sizes.out[axis] == 1;
  };
  for (const Axis axis : {height, depth}) {
    if (!whole(width) || !whole(axis)) return;
    window.kernel[width] = window.stride[width] = in[width] *= in[axis];
    window.kernel[axis] = window.stride[axis] = in[axis] = 1;
  }
}

std::function<i64(Axis, int)> reach_of(const Window<int>& window) {
  return [&window](Axis axis, int outputs) {
    return i64{outputs - 1} * window.stride[axis] + window.reach(axis, 1);
  };
}

std::optional<Launch> team_launch(const Shape& shape, const Target& target) {
  const Window<int>& window = shape.window;
  Dims taps = window.kernel;
  for (const Axis axis : spatial) {
    taps[axis] = std::min(taps[axis], ceil_div(shape.sizes.in[axis], window.dilation[axis]));
  }
  const int stride = shape.sizes.out[width] > 1 ? window.stride[width] : 0;
  const int grain = std::gcd(std::gcd(shape.sizes.in[width], window.kernel[width]),
                             std::gcd(stride, window.pad[width]));
  return plan_team(
      shape.element,
      {shape.sizes, taps, window.dilation, reach_of(window), grain, window.fixed_divisor,
       shape.reduction, spell("window::Window<int>", window), "kernels/window/window.hpp"},
      target);
}

/// The registers that a thread's inputs take.
i64 words_loaded(const Shape& shape, const Tiling& tiling) {
  const Dims& tile = tiling.tile;
  const int cells = tiling.load / tile[channel];
  i64 words = i64{ceil_div(shape.window.reach(width, tile[width]), cells)} *
              ceil_div(tiling.load * shape.element.bytes, 4);
  for (const Axis axis : {batch, depth, height}) words *= shape.window.reach(axis, tile[axis]);
  return words;
}

bool overlaps(const Shape& shape, Axis axis) {
  return shape.sizes.out[axis] > 1 && shape.window.reach(axis, 1) > shape.window.stride[axis];
}

bool slides(const Shape& shape, Axis axis) {
  return overlaps(shape, axis) && shape.window.stride[axis] == 1;
}

/// How many windows an input is a tap of.
i64 uses_of_an_input(const Window<int>& window) {
  i64 uses = volume(window.kernel);
  for (const Axis axis : spatial) uses /= window.stride[axis];
  return uses;
}

i64 thread_count(const Shape& shape, const Tiling& tiling) {
  return element_count(shape.sizes.out) / volume(tiling.tile);
}

/// Below this many threads, the GPU cannot hide DRAM's latency.
i64 enough_threads(const Target& target) { return i64{target.multiprocessors} * 384; }

void choose_channel_lanes(Tiling& tiling, const Shape& shape, const Target& target) {
  const int bytes = shape.element.bytes;
  const int channels = shape.sizes.in[channel];
  const i64 taps = volume(shape.window.kernel);
  // Wider loads leave too few threads, each with too many registers.
  const int widest = alignment(channels, shape.element.per_vector());
  int lanes = std::min(widest, std::max(4, 8 / bytes));
  const auto words = [&] { return taps * ceil_div(lanes * bytes, 4); };
  // A large window that slides over wide elements reads them again faster from shared memory.
  const bool crowded = words() > 48 && bytes >= 4 && slides(shape, height);
  const int most_words = crowded && shape.window.kernel[depth] == 1 ? 256 : 48;
  // Narrower vectors keep a large window's taps in registers.
  if (words() > most_words && lanes > 2) lanes /= 2;
  if (words() > 256 && lanes > 1 && lanes * bytes > 4) lanes /= 2;
  lanes = alignment(widest, target.knob("lanes", lanes));
  tiling.tile[channel] = tiling.load = tiling.store = lanes;
  tiling.tile[width] = target.knob("columns", 1);
  tiling.stage_in = crowded || (widest * bytes < 4 && channels * bytes < 128);
  tiling.stage_out = shape.reduction == max_with_index && lanes > 2;
}

/// The threads across a block's channels, or 0 for as many as fit. A staged block that takes only a
/// band of them has room for more pixels, which share their taps.
int bands(const Tiling& tiling, const Shape& shape) {
  const int bytes = shape.element.bytes;
  if (tiling.stage_in == 0 || tiling.in[channel] * bytes < 256) return 0;
  return tiling.load * bytes == 16 ? 8 : 16;
}

void choose_planar_lanes(Tiling& tiling, const Shape& shape, const Target& target) {
  const auto& [in, out] = shape.sizes;
  const int bytes = shape.element.bytes;
  const int widest = shape.element.per_vector();
  const bool indices = shape.reduction == max_with_index;
  const int stride = shape.window.stride[width];
  const int aligned = alignment(in[width], widest);
  // Enough outputs that each thread's first tap starts a load.
  int lanes = aligned / alignment(stride, aligned);
  const bool too_few = element_count(out) / lanes < 2 * enough_threads(target);
  if (too_few && lanes > 1 && aligned * bytes == 16) lanes /= 2;
  if (!too_few && lanes == 1 && aligned * bytes == 4 && stride * bytes == 4 && stride > 1)
    lanes = 2;
  // Labels come two for the price of one, and a lone row has no other work to share its set-up.
  if (lanes == 1 && aligned * bytes < 4 && (indices || out[height] == 1)) lanes = 2;
  lanes = target.knob("lanes", lanes);
  tiling.tile[width] = lanes;
  tiling.load = alignment(i64{lanes} * stride, aligned);
  tiling.store = alignment(std::gcd(lanes, out[width]), widest);
  const i64 uses = uses_of_an_input(shape.window);
  tiling.stage_in = tiling.load * bytes < (uses < 4 ? 4 : 8) || uses >= 16;
  // At stride 1 the output is as large as the input, and narrow stores are the limit.
  tiling.stage_out =
      tiling.store < lanes || (indices && lanes > 2) || (stride == 1 && tiling.store * bytes < 8);
}

/// Rows in a tile save loads only where they share taps or a block's staging, and cost registers.
int most_rows(const Tiling& tiling, const Shape& shape) {
  const bool sliding = slides(shape, height);
  if (tiling.stage_in == 0) {
    if (shape.sizes.planar()) return sliding ? 2 : 1;
    return sliding ? 4 : overlaps(shape, height) && uses_of_an_input(shape.window) >= 4 ? 2 : 1;
  }
  if (shape.sizes.out[height] == 1) return 4 / std::min(tiling.tile[width], 4);
  if (!shape.sizes.planar() && volume(shape.window.kernel) > 16) return sliding ? 4 : 2;
  return sliding ? 13 : shape.window.kernel[depth] > 1 ? 3 : 5;
}

/// Adds rows to a thread's tile while the GPU stays full and the taps fit in registers.
void choose_rows(Tiling& tiling, const Shape& shape, const Target& target) {
  const Axis axis = shape.sizes.out[height] > 1 ? height : batch;
  const int size = shape.sizes.out[axis];
  const bool staged = tiling.stage_in != 0;
  const i64 most_words = shape.sizes.planar() ? (staged ? 176 : 64) : (staged ? 320 : 96);
  int best = 1;
  for (int rows = 2; rows <= std::min(size, most_rows(tiling, shape)); ++rows) {
    tiling.tile[axis] = rows;
    if (words_loaded(shape, tiling) > most_words ||
        thread_count(shape, tiling) < enough_threads(target)) {
      break;
    }
    if (8 * i64{round_up(size, rows)} <= 9 * i64{size}) best = rows;
  }
  // As many tiles, with the fewest idle rows.
  best = ceil_div(size, ceil_div(size, best));
  // Sums that slide in depth share more taps in a cube of outputs than in a column.
  const bool cube = shape.reduction == scaled_sum && slides(shape, depth) && axis == height;
  tiling.tile[axis] = std::min(target.knob("rows", cube ? 2 : best), size);
  tiling.tile[depth] = target.knob("slices", cube ? 2 : 1);
}

/// Inputs marked for early eviction leave L2 to the output. But they may be gone before another
/// block wants them, and an output with indices is too large to gain.
bool should_reread(const Shape& shape) {
  return shape.reduction == max_with_index || overlaps(shape, depth) || slides(shape, height) ||
         (!shape.sizes.planar() && (overlaps(shape, height) || overlaps(shape, width)));
}

int threads_wanted(const Tiling& tiling, const Shape& shape, const Target& target) {
  if (tiling.stage_in == 0) {
    const i64 threads = thread_count(shape, tiling);
    // A GPU starts about one block a nanosecond, so each must move a few kilobytes.
    const i64 elements = element_count(shape.sizes.in) + element_count(shape.sizes.out);
    const bool light = elements * shape.element.bytes < 24 * threads;
    return light || threads > 16 * enough_threads(target) ? 256 : 128;
  }
  // A staged block waits for its inputs as one, so small blocks overlap better, as long as each has
  // the work to be worth starting.
  const bool busy = shape.sizes.out[height] > 1 && volume(tiling.tile) >= 4;
  return busy && shape.window.stride[width] > 1 ? 64 : 128;
}

std::optional<Launch> tile_launch(const Shape& shape, const Target& target) {
  const Window<int>& window = shape.window;
  Tiling tiling{.in = shape.sizes.in, .out = shape.sizes.out, .tile = {{1, 1, 1, 1, 1}}};
  (shape.sizes.planar() ? choose_planar_lanes : choose_channel_lanes)(tiling, shape, target);
  // Loads from global memory wait in registers, all at once.
  if (words_loaded(shape, tiling) > 64) tiling.stage_in = 1;
  tiling.stage_in = target.knob("stage_in", tiling.stage_in);
  tiling.stage_out = target.knob("stage_out", tiling.stage_out);
  tiling.reread = target.knob("reread", should_reread(shape));
  choose_rows(tiling, shape, target);
  // Past this the unrolled code is slow to compile, and spills.
  const i64 most_words = tiling.stage_in != 0 ? 320 : 128;
  if (words_loaded(shape, tiling) > most_words) return {};
  tiling.tile[batch] = std::min(tiling.tile[batch], most_items(tiling));

  const int wanted = target.knob("threads", threads_wanted(tiling, shape, target));
  // With channels, neighbouring rows share taps through L1 only if the block holds several.
  const bool squarer = !shape.sizes.planar() && overlaps(shape, height);
  tiling.threads[channel] = target.knob("bands", bands(tiling, shape));
  const int across = !squarer ? wanted : tiling.threads[channel] != 0 ? 8 : 4;
  share_out(tiling, wanted, target.knob("across", across),
            target.knob("down", overlaps(shape, depth) ? 4 : wanted));
  set_reach(tiling, reach_of(window));

  const bool indices = shape.reduction == max_with_index;
  i64 last_label = 0;
  for (const Axis axis : spatial)
    last_label = last_label * tiling.in[axis] + window.reach(axis, 1) - 1;
  const bool narrow =
      shape.element.half() || (shape.element.code == kDLInt && shape.element.bytes <= 2 &&
                               !indices && tiling.tile[width] * tiling.tile[channel] > 1);
  const bool paired = narrow && shape.reduction != scaled_sum && (!indices || last_label <= 0xffff);

  auto launch = tiled_launch(tiling, shape.element, indices);
  if (!launch) return {};
  // Left to itself, the compiler saves registers by waiting for each load in turn.
  const bool roomy = tiling.stage_in == 0 && !(indices && shape.sizes.planar());
  launch->registers = target.knob("registers", roomy ? 64 : 0);
  launch->path = tiled_path("tile", tiling);
  launch->headers = {"kernels/window/tile.cuh"};
  launch->statement =
      fmt::format("window::Tile<{}, {}>::run(tensors);", shape.element.name,
                  spell("window::TileConfig", TileConfig{tiling, window, shape.reduction, paired}));
  return launch;
}

/// Whether a thread should have outputs to itself: the window is small, or neighbours share most
/// of its taps.
bool suits_tiles(const Shape& shape) {
  const Window<int>& window = shape.window;
  const bool shares = shape.sizes.out[width] > 1 && window.stride[width] < window.kernel[width];
  const bool shares_much = shape.sizes.planar() || uses_of_an_input(window) > 4;
  return volume(window.kernel) <= (!shares ? 32 : shares_much ? 256 : 64);
}

}  // namespace

std::optional<Launch> plan(const Element& element, const General& op, const Target& target) {
  const auto sizes = dense_sizes(op.images);
  if (!sizes || element.code == kDLBool) return {};
  const auto window = narrowed(op.geometry, *sizes);
  if (!window) return {};
  Shape shape{element, *sizes, *window, op.reduction};
  settle_divisor(shape);
  join_whole_axes(shape);
  if (target.knob("team", !suits_tiles(shape)) == 0) {
    if (auto launch = tile_launch(shape, target)) return launch;
  }
  return team_launch(shape, target);
}

}  // namespace poolcheck::kernels::window
