#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/window/shape.hpp"
#include "kernels/window/tile.hpp"

namespace poolcheck::kernels::window {
namespace {

/// The registers that a thread's inputs take.
i64 words_loaded(const Shape& shape, const Tiling& tiling) {
  const Dims& tile = tiling.tile;
  const int cells = tiling.load / tile[channel];
  i64 words = i64{ceil_div(shape.window.reach(width, tile[width]), cells)} *
              ceil_div(tiling.load * shape.element.bytes, 4);
  for (const Axis axis : {batch, depth, height}) words *= shape.window.reach(axis, tile[axis]);
  return words;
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
  const bool crowded = words() > 48 && bytes >= 4 && shape.slides(height);
  const int most_words = crowded && shape.window.kernel[depth] == 1 ? 256 : 48;
  // Narrower vectors keep a large window's taps in registers.
  if (words() > most_words && lanes > 2) lanes /= 2;
  if (words() > 256 && lanes > 1 && lanes * bytes > 4) lanes /= 2;
  lanes = alignment(widest, target.knob("lanes", lanes));
  tiling.tile[channel] = tiling.load = tiling.store = lanes;
  tiling.stage_in =
      crowded || (widest * bytes < 4 && channels * bytes < 16 && shape.overlaps(width));
  tiling.stage_out = shape.reduction == max_with_index && lanes > 2;
  // Single elements leave a thread little work beside its set-up.
  tiling.tile[width] = target.knob("columns", lanes == 1 && shape.overlaps(width) ? 2 : 1);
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
  // So has a row of wider elements, until a thread takes a vector's worth of them.
  const bool many_rows = out[height] == 1 && !too_few;
  if (many_rows && aligned * bytes >= 4 && aligned * bytes < 16) {
    const bool shares_singles = shape.overlaps(width) && aligned == 1 && stride == 2;
    const int most_bytes = shares_singles ? 16 : 32;
    const int most = indices ? 2 : 4;
    while (lanes < most && lanes * bytes < 16 && lanes * stride * bytes < most_bytes) lanes *= 2;
  }
  // Halving odd rows uses each element too little to be worth staging.
  const bool halves_rows =
      many_rows && bytes == 2 && aligned == 1 && stride == 2 && shape.uses() == 1 && !indices;
  if (halves_rows) lanes = 4;
  // An odd stride makes a long row of taps, too long if the windows also overlap.
  if (stride >= 3 && shape.overlaps(height) && lanes > 1 && lanes * stride * bytes > 32) lanes /= 2;
  lanes = target.knob("lanes", lanes);
  tiling.tile[width] = lanes;
  tiling.load = alignment(i64{lanes} * stride, aligned);
  tiling.store = alignment(std::gcd(lanes, out[width]), widest);
  const i64 uses = shape.uses();
  // Wide windows that share nothing use all of a sector before the caches lose it.
  const bool apart = stride >= 3 && !shape.overlaps(width) && !shape.overlaps(height);
  tiling.stage_in =
      (tiling.load * bytes < (uses < 4 ? 4 : 8) && !apart && !halves_rows) || uses >= 16;
  // Stores are the limit where rows are far shorter than a sector, and at stride 1, where the
  // output is as large as the input.
  const bool short_rows = tiling.stage_in != 0 && out[height] > 1 && out[width] * bytes < 16;
  tiling.stage_out = short_rows || tiling.store < lanes || (indices && lanes > 2) ||
                     (stride == 1 && tiling.store * bytes < 8);
}

/// Rows in a tile save loads only where they share taps or a block's staging, and cost registers.
int most_rows(const Tiling& tiling, const Shape& shape) {
  const bool sliding = shape.slides(height);
  if (tiling.stage_in == 0) {
    if (shape.sizes.planar()) return sliding ? 2 : 1;
    return sliding ? 4 : shape.overlaps(height) && shape.uses() >= 4 ? 2 : 1;
  }
  if (shape.sizes.out[height] == 1)
    return (shape.window.stride[width] == 1 ? 8 : 4) / std::min(tiling.tile[width], 4);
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
  const bool cube = shape.reduction == scaled_sum && shape.slides(depth) && axis == height;
  tiling.tile[axis] = std::min(target.knob("rows", cube ? 2 : best), size);
  tiling.tile[depth] = target.knob("slices", cube ? 2 : 1);
}

/// Inputs marked for early eviction leave L2 to the output. But they may be gone before another
/// block wants them, and an output with indices is often too large to gain.
bool should_reread(const Shape& shape, const Target& target) {
  if (shape.slides(depth) || shape.slides(height)) return true;
  const i64 read = element_count(shape.sizes.in) * shape.element.bytes;
  if (shape.reduction == max_with_index) {
    const i64 written = element_count(shape.sizes.out) * (shape.element.bytes + 8);
    const i64 room = target.l2_bytes / 2;
    return !shape.sizes.planar() || written > room || read + written < room;
  }
  const bool crowds_output = shape.uses() <= 3 && 2 * read > target.l2_bytes;
  if (shape.sizes.planar()) return shape.overlaps(depth) && !crowds_output;
  return (shape.overlaps(depth) || shape.overlaps(height) || shape.overlaps(width)) &&
         !crowds_output;
}

int threads_wanted(const Tiling& tiling, const Shape& shape, const Target& target) {
  if (tiling.stage_in == 0) {
    const i64 threads = thread_count(shape, tiling);
    // A GPU starts about one block a nanosecond, so each must move a few kilobytes.
    const i64 elements = element_count(shape.sizes.in) + element_count(shape.sizes.out);
    const bool light = elements * shape.element.bytes < 24 * threads;
    // Threads that hold several slices of taps have so many registers that large blocks fit badly.
    if (shape.sizes.planar() && shape.overlaps(depth)) return 128;
    return light || threads > 16 * enough_threads(target) ? 256 : 128;
  }
  // A staged block waits for its inputs as one, so small blocks overlap better, as long as each has
  // the work to be worth starting.
  const bool busy = shape.sizes.out[height] > 1 && volume(tiling.tile) >= 4;
  const bool many = thread_count(shape, tiling) > 4 * enough_threads(target);
  if (busy && many && !shape.overlaps(height)) return 256;
  // Slices that overlap are staged again by the next block, unless the block is deep.
  const bool deep = shape.overlaps(depth) && shape.reduction != max_with_index;
  return busy && shape.window.stride[width] > 1 && !deep ? 64 : 128;
}

}  // namespace

std::optional<Launch> plan_tile(const Shape& shape, const Target& target) {
  const Window<int>& window = shape.window;
  Tiling tiling{.in = shape.sizes.in, .out = shape.sizes.out, .tile = {{1, 1, 1, 1, 1}}};
  (shape.sizes.planar() ? choose_planar_lanes : choose_channel_lanes)(tiling, shape, target);
  // Loads from global memory wait in registers, all at once.
  const bool steps_deep = shape.sizes.planar() && shape.overlaps(depth) && !shape.slides(depth) &&
                          shape.reduction != max_with_index;
  if (words_loaded(shape, tiling) > (steps_deep ? 72 : 64)) tiling.stage_in = 1;
  tiling.stage_in = target.knob("stage_in", tiling.stage_in);
  tiling.stage_out = target.knob("stage_out", tiling.stage_out);
  tiling.reread = target.knob("reread", should_reread(shape, target));
  choose_rows(tiling, shape, target);
  // Past this the unrolled code is slow to compile, and spills.
  const i64 most_words = tiling.stage_in != 0 ? 320 : 128;
  if (words_loaded(shape, tiling) > most_words) return {};
  tiling.tile[batch] = std::min(tiling.tile[batch], most_items(tiling));

  const int wanted = target.knob("threads", threads_wanted(tiling, shape, target));
  // With channels, neighbouring rows share taps through L1 only if the block holds several.
  const bool squarer = !shape.sizes.planar() && shape.overlaps(height);
  tiling.threads[channel] = target.knob("bands", bands(tiling, shape));
  const int across = !squarer ? wanted : tiling.threads[channel] != 0 ? 8 : 4;
  share_out(tiling, wanted, target.knob("across", across),
            target.knob("down", shape.overlaps(depth) ? 4 : wanted));
  set_reach(tiling, shape.reach());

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
  // A small staged tile gains more from further blocks than from further registers.
  const bool small = tiling.stage_in != 0 && shape.sizes.planar() && tiling.in[depth] == 1 &&
                     words_loaded(shape, tiling) <= 48;
  launch->registers = target.knob("registers", roomy ? 64 : small ? 32 : 0);
  launch->path = tiled_path("tile", tiling);
  launch->headers = {"kernels/window/tile.cuh"};
  launch->statement =
      fmt::format("window::Tile<{}, {}>::run(tensors);", shape.element.name,
                  spell("window::TileConfig", TileConfig{tiling, window, shape.reduction, paired}));
  return launch;
}

}  // namespace poolcheck::kernels::window
