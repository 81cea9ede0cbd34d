#include "kernels/bilinear/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/common/planning.hpp"

namespace poolcheck::kernels::bilinear {
namespace {

/// Up to here float32 coordinates are good to 1/32 of a cell, which the margins below allow for.
constexpr int longest_side = 1 << 18;

bool is_stretched(const Scales& scales) { return scales.rows.step <= 0.9F; }

/// For a row of this many outputs, up to six to a thread.
int warps_across(int outputs) { return ceil_div(outputs, 6 * 32); }

/// Whether the planes are stretched to rows so short that a warp takes several strips.
bool is_narrow(const Tiling& tiling, const Scales& scales) {
  return is_stretched(scales) && tiling.in[channel] == 1 && tiling.out[width] <= 64;
}

/// Chooses a thread's outputs along the fastest axis, and the width of its stores.
void choose_lanes(Tiling& tiling, const Element& element, const Scales& scales,
                  const Target& target) {
  const int widest = element.per_vector();
  const bool planar = tiling.in[channel] == 1;
  const int channels = alignment(tiling.in[channel], std::min(widest, target.knob("load", widest)));
  tiling.tile[channel] = tiling.load = tiling.store = channels;
  const bool stretched = is_stretched(scales);
  // Shrinking reads an input once at most, so staging gains nothing.
  tiling.stage_in = stretched && channels * element.bytes < 8 && scales.columns.step <= 2.5F;
  tiling.reread = stretched || !planar;
  if (channels > 1) return;
  const int out = tiling.out[width];
  // Stores that end within a sector are slow, and make L2 read the output.
  const bool narrow = is_narrow(tiling, scales);
  tiling.stage_out = stretched && planar && out % (narrow ? 2 * widest : widest) != 0;
  const int store = !stretched              ? 4 / element.bytes
                    : narrow                ? 4
                    : tiling.stage_out != 0 ? 1
                                            : widest;
  tiling.store = planar ? alignment(out, std::min(widest, target.knob("store", store))) : 1;
  int lanes = std::clamp(out / 16, planar ? 1 : 2, stretched ? 4 : 2);
  // A warp that lies within one strip never diverges.
  if (tiling.stage_out != 0 && out > 64) lanes = ceil_div(out, 32 * warps_across(out));
  // Few threads to a short row, since each has to find the weights of every row.
  if (narrow) lanes = ceil_div(out, ceil_div(out, tiling.store > 1 ? 4 : 5));
  tiling.tile[width] = round_up(target.knob("lanes", lanes), tiling.store);
}

/// The rows of a strip. Where they span a whole number of input rows, all the threads of a warp
/// move on to the next input row together.
int choose_rows(const Tiling& tiling, const Element& element, const Scales& scales,
                const Target& target) {
  const int size = tiling.out[height];
  const i64 strips = element_count(tiling.out) / (i64{tiling.tile[width]} * tiling.tile[channel]);
  int deepest = is_stretched(scales) ? (tiling.stage_in != 0 ? 16 : 6) : (tiling.load > 1 ? 1 : 4);
  // Staged outputs must leave shared memory for several blocks.
  if (tiling.stage_out != 0) deepest = (tiling.out[width] > 256 ? 32 : 24) / element.bytes;
  const bool narrow = is_narrow(tiling, scales);
  if (narrow && tiling.stage_out != 0) deepest = 28 / element.bytes;
  // With threads to spare, one strip may be a whole plane's height.
  if (narrow && strips >= i64{target.multiprocessors} * 2048 * 16) deepest = 64 / element.bytes;
  // A small call of halves is over so soon that the threads' set-up is most of it.
  const bool is_short = element.half() && tiling.stage_in != 0 && tiling.in[channel] == 1;
  const i64 enough_threads = i64{target.multiprocessors} * (narrow || is_short ? 256 : 512);
  const auto most =
      static_cast<int>(std::clamp<i64>(strips / enough_threads, 1, std::min(deepest, size)));
  const auto cost = [&](int rows) {
    const float span = static_cast<float>(rows) * scales.rows.step;
    const bool in_step = !is_stretched(scales) || std::abs(span - std::round(span)) < 0.01F;
    return (in_step ? 1 : 1.3) * round_up(size, rows) * (rows + 2) / rows;
  };
  int best = 1;
  for (int rows = 2; rows <= most; ++rows) {
    if (cost(rows) < cost(best)) best = rows;
  }
  return target.knob("rows", best);
}

/// A staged block loads, computes and stores in turn, so small blocks overlap better.
int threads_wanted(const Tiling& tiling, const Scales& scales) {
  if (!is_stretched(scales)) return 256;
  if (tiling.tile[width] * tiling.tile[height] < 24) return 128;
  const int small = tiling.stage_out != 0 ? 32 * std::min(warps_across(tiling.out[width]), 4) : 64;
  if (!is_narrow(tiling, scales)) return tiling.stage_out != 0 ? small : 128;
  // Unless whole rows would leave many of its lanes idle.
  Tiling tried = tiling;
  share_out(tried, small, small, small);
  return 5 * tried.block_size() < 4 * round_up(tried.block_size(), 32) ? 128 : small;
}

/// A GPU starts about one block a nanosecond, so very many must each move several kilobytes. And
/// very few leave some multiprocessors with far more work than others.
int threads_for_grid(const Tiling& tiling, const Element& element, const Scales& scales,
                     const Target& target) {
  const auto blocks_of = [&](int threads) {
    Tiling tried = tiling;
    share_out(tried, threads, threads, threads);
    return element_count(tried.blocks());
  };
  int wanted = threads_wanted(tiling, scales);
  if (tiling.in[channel] > 1) return wanted;
  if (blocks_of(wanted) < i64{target.multiprocessors} * 6) return wanted > 64 ? wanted / 2 : wanted;
  if (!is_narrow(tiling, scales)) return wanted;
  const i64 bytes = (element_count(tiling.in) + element_count(tiling.out)) * element.bytes;
  const i64 most_blocks = std::max(i64{target.multiprocessors} * 64, bytes / 4500);
  while (wanted < 128 && blocks_of(wanted) > most_blocks) wanted *= 2;
  return wanted;
}

/// 0 leaves it to the compiler.
int most_registers(const Tiling& tiling, const Scales& scales) {
  if (tiling.stage_in != 0 && tiling.in[channel] == 1) {
    // Staged outputs limit the blocks anyway, so many columns may keep their weights in registers.
    return tiling.stage_out != 0 && tiling.tile[width] >= 6 ? 64 : 0;
  }
  // Wide loads that run ahead need few, and more threads then hide the stores.
  return tiling.stage_in == 0 && tiling.load == 8 && is_stretched(scales) ? 48 : 64;
}

}  // namespace

std::optional<Launch> plan(const Element& element, const General& op, const Target& target) {
  const auto sizes = dense_sizes(op.images);
  if (!sizes || op.copies) return {};
  const auto& [in, out] = *sizes;
  if (std::max({in[height], in[width], out[height], out[width]}) > longest_side) return {};
  // Offsets in a row are counted in bytes.
  if (i64{in[width]} * in[channel] * element.bytes > 1 << 30) return {};

  Tiling tiling{.in = in, .out = out, .tile = {{1, 1, 1, 1, 1}}};
  choose_lanes(tiling, element, op.scales, target);
  tiling.stage_in = target.knob("stage_in", tiling.stage_in);
  tiling.stage_out = target.knob("stage_out", tiling.stage_out);
  tiling.reread = target.knob("reread", tiling.reread);
  tiling.tile[height] = choose_rows(tiling, element, op.scales, target);
  const int wanted = target.knob("threads", threads_for_grid(tiling, element, op.scales, target));
  share_out(tiling, wanted, target.knob("across", wanted), wanted);
  set_reach(tiling, [&](Axis axis, int outputs) -> i64 {
    if (axis == depth) return 1;
    const Scale& scale = axis == height ? op.scales.rows : op.scales.columns;
    const double cells = std::ceil(static_cast<double>(scale.step) * (outputs - 1) + 0.125) + 2;
    return static_cast<i64>(std::min<double>(cells, longest_side));
  });

  auto launch = tiled_launch(tiling, element, false);
  if (!launch) {
    tiling.stage_in = tiling.stage_out = 0;
    launch = tiled_launch(tiling, element, false);
  }
  if (!launch) return {};
  launch->registers = target.knob("registers", most_registers(tiling, op.scales));
  launch->path = tiled_path("strip", tiling);
  launch->headers = {"kernels/bilinear/strip.cuh"};
  launch->statement = fmt::format("bilinear::Strip<{}, {}, {}>::run(tensors, argument);",
                                  element.name, spell("Tiling", tiling), is_stretched(op.scales));
  launch->set_argument("bilinear::Scales", op.scales);
  return launch;
}

}  // namespace poolcheck::kernels::bilinear
