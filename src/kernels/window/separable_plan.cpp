#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/window/separable.hpp"
#include "kernels/window/shape.hpp"

namespace poolcheck::kernels::window {
namespace {

/// What a block may have on every GPU that takes tuned paths.
constexpr int most_shared_bytes = 96 * 1024;
/// A run is unrolled, and past this many cells it is slow to compile.
constexpr int most_cells = 1100;

/// The turns that shared memory takes to serve a warp, in which each thread moves `bytes`. Threads
/// are `step` bytes apart, `across` of them to a row, and rows are `pitch` bytes apart.
int bank_turns(int bytes, int step, int across, i64 pitch) {
  const int unit = std::max(bytes, 4);
  const int banks = 128 / unit;
  int turns = 0;
  for (int first = 0; first < 32; first += banks) {
    std::array<int, 32> uses{};
    i64 previous = -1;
    for (int thread = first; thread < first + banks; ++thread) {
      const i64 word = (thread / across * pitch + i64{thread % across} * step) / unit;
      if (word != std::exchange(previous, word)) ++uses[word % banks];
    }
    turns += std::ranges::max(uses);
  }
  return turns;
}

class SeparablePlanner {
 public:
  SeparablePlanner(const Shape& shape, const Target& target)
      : shape_(shape),
        target_(target),
        bytes_(shape.element.bytes),
        planar_(shape.sizes.planar()),
        indices_(shape.reduction == max_with_index),
        config_{.tiling = {.in = shape.sizes.in,
                           .out = shape.sizes.out,
                           .tile = {{1, 1, 1, 1, 1}},
                           .threads = {{1, 1, 1, 1, 1}},
                           .reread = 1},
                .window = shape.window,
                .reduction = shape.reduction} {}

  std::optional<Launch> plan() {
    for (const Axis axis : spatial) {
      if (shape_.window.reach(axis, 1) > most_cells) return {};
    }
    Tiling& tiling = config_.tiling;
    choose_lanes();
    choose_runs();
    choose_accesses();
    choose_labels();
    if (!choose_box()) return {};
    const i64 blocks = element_count(tiling.blocks());
    if (blocks > std::numeric_limits<int>::max()) return {};
    choose_threads();
    return Launch{
        .path = tiled_path("separable", tiling),
        .headers = {"kernels/window/separable.cuh"},
        .statement = fmt::format("window::Separable<{}, {}>::run(tensors);", shape_.element.name,
                                 spell("window::SeparableConfig", config_)),
        .blocks = blocks,
        .threads = tiling.workers,
        .shared_bytes = shared_bytes(config_),
        .registers = target_.knob("registers", 0)};
  }

 private:
  [[nodiscard]] int shared_bytes(const SeparableConfig& config) const {
    return config.area_bytes(0, bytes_) + config.area_bytes(1, bytes_);
  }

  void choose_lanes() {
    const bool sum = shape_.reduction == scaled_sum;
    const bool long_sum = !shape_.element.real() && bytes_ == 4 && shape_.window.fixed_divisor != 1;
    config_.value_bytes = !sum ? bytes_ : long_sum ? 8 : std::max(bytes_, 4);
    // One load takes a cell's values, and another its labels.
    const int most = 16 / std::max(config_.value_bytes, indices_ ? 4 : 1);
    const int wanted = std::max((planar_ || indices_ ? 4 : 8) / config_.value_bytes, 2);
    config_.lanes = std::min(target_.knob("lanes", wanted), most);
    if (planar_ && config_.last_pass() == width) config_.lanes = 1;
    if (planar_) return;
    const int channels = shape_.sizes.in[channel];
    Tiling& tiling = config_.tiling;
    config_.lanes = tiling.tile[channel] = alignment(channels, config_.lanes);
    // A block takes a band of the channels, to have room for more pixels.
    const int band = std::max(target_.knob("band_bytes", 64) / bytes_, config_.lanes);
    tiling.threads[channel] = (channels < 2 * band ? channels : band) / config_.lanes;
  }

  /// Longer runs load fewer cells twice, but take more registers and leave fewer threads.
  [[nodiscard]] int longest_run(Axis axis) const {
    const Window<int>& window = shape_.window;
    const int lanes = planar_ && axis == width ? 1 : config_.lanes;
    const int words = ceil_div(lanes * config_.value_bytes, 4) * (indices_ ? 2 : 1);
    const i64 per_thread = element_count(shape_.sizes.in) / (i64{target_.multiprocessors} * 1024);
    const auto cells = static_cast<int>(std::clamp<i64>(per_thread, 16, 32)) / lanes;
    const int wanted = std::min(std::max(cells, window.kernel[axis]), 64 / words);
    const int scaled = wanted * target_.knob("run_percent", 100) / 100;
    return std::clamp(scaled / window.stride[axis], 1, 48);
  }

  /// About the cycles that a multiprocessor spends on 32 rows of a plane, in runs of this length.
  [[nodiscard]] int row_cost(int length) const {
    const auto& [in, out] = shape_.sizes;
    const int step = length * shape_.window.stride[width];
    const int runs = ceil_div(out[width], length);
    const int cells = shape_.window.reach(width, length);
    const int load = row_load(length);
    const bool last = config_.last_pass() == width;
    const int held = last ? bytes_ : config_.value_bytes;
    const int store = alignment(last ? std::gcd(length, out[width]) : length, 16 / held);
    const int loads = ceil_div(std::min(cells, in[width]), load);
    const int stores = length / store;
    const int turns =
        loads * bank_turns(load * bytes_, step * bytes_, runs, i64{in[width]} * bytes_) +
        stores * bank_turns(store * held, length * held, 32, 0);
    const int instructions = 40 + 2 * cells + 6 * length + loads + stores;
    return runs * (turns + instructions / 3);
  }

  /// The widest load that starts every run along a row.
  [[nodiscard]] int row_load(int length) const {
    const int in = shape_.sizes.in[width];
    const int step = length < shape_.sizes.out[width] ? length * shape_.window.stride[width] : 0;
    return alignment(std::gcd(in, step), shape_.element.per_vector());
  }

  void choose_runs() {
    Tiling& tiling = config_.tiling;
    for (const Axis axis : spatial) {
      const int size = tiling.out[axis];
      if (config_.has_pass(axis))
        tiling.tile[axis] = ceil_div(size, ceil_div(size, longest_run(axis)));
    }
    if (!planar_) return;
    const int lanes = config_.lanes;
    const int longest = round_up(std::min(longest_run(width) * 5 / 4, tiling.out[width]), lanes);
    int& best = tiling.tile[width] = longest;
    for (int length = longest - lanes; 2 * length >= longest; length -= lanes) {
      if (row_cost(length) < row_cost(best)) best = length;
    }
  }

  void choose_accesses() {
    Tiling& tiling = config_.tiling;
    const bool along_row = planar_ && config_.last_pass() == width;
    const int lanes = along_row ? tiling.tile[width] : config_.lanes;
    const int row = planar_ ? tiling.out[width] : tiling.out[channel];
    tiling.load = planar_ ? row_load(tiling.tile[width]) : lanes;
    tiling.store = alignment(std::gcd(lanes, row), shape_.element.per_vector());
    tiling.stage_in = target_.knob("stage_in", 1);
    // Stores that end within a sector are slow, and make L2 read the output.
    const bool ragged = row * bytes_ % 32 != 0;
    tiling.stage_out = target_.knob("stage_out", along_row || ragged || (indices_ && lanes > 2));
  }

  /// Labels have 16 bits if they can, and maxima are paired only then.
  void choose_labels() {
    const Tiling& tiling = config_.tiling;
    i64 last_label = 0;
    for (const Axis axis : spatial) {
      last_label = last_label * tiling.in[axis] + shape_.window.reach(axis, tiling.tile[axis]) - 1;
    }
    config_.label_bytes = !indices_ ? 0 : last_label <= 0xffff ? 2 : 4;
    const bool narrow =
        shape_.element.half() || (shape_.element.code == kDLInt && bytes_ <= 2 && !indices_);
    config_.paired =
        narrow && shape_.reduction != scaled_sum && config_.lanes > 1 && config_.label_bytes != 4;
  }

  /// The bytes that all the blocks move through shared memory, each block's start counted as some
  /// more. Infinite if a block's box does not fit.
  [[nodiscard]] double traffic(const SeparableConfig& config) const {
    const Tiling& tiling = config.tiling;
    double inputs = 1;
    double largest = 1;
    for (int axis = batch; axis < axes; ++axis) {
      const int cells = std::min(tiling.reach[axis], tiling.in[axis]);
      inputs *= cells;
      largest *= std::max(cells, tiling.share()[axis]);
    }
    // The layout's own arithmetic has 32 bits, so it comes second.
    if (largest > 4 * most_shared_bytes || shared_bytes(config) > most_shared_bytes) {
      return std::numeric_limits<double>::infinity();
    }
    // Each span of the input brings about a sector that is not wanted.
    double bytes = 3072 + inputs * bytes_ + 32.0 * tiling.in_box(bytes_).spans;
    for (int axis = width; axis != config.last_pass(); axis = config.after(axis)) {
      bytes += volume(config.result_size(axis)) * bytes_;
    }
    return bytes * static_cast<double>(element_count(tiling.blocks()));
  }

  /// With more runs along an axis, so that about a fifth fewer blocks cover it evenly.
  [[nodiscard]] std::optional<SeparableConfig> grown(SeparableConfig config, Axis axis) const {
    Tiling& tiling = config.tiling;
    const int blocks = tiling.blocks()[axis];
    if (blocks == 1) return {};
    int& runs = tiling.threads[axis];
    const int all = ceil_div(tiling.out[axis], tiling.tile[axis]);
    runs = axis == channel
               ? std::min(2 * runs, all)
               : ceil_div(all, std::min(blocks - 1, ceil_div(all, runs + ceil_div(runs, 4))));
    if (axis == batch && runs > most_items(tiling)) return {};
    set_reach(tiling, shape_.reach());
    return config;
  }

  /// Grows a block's box, each time along the axis that saves the most traffic for its size. Then
  /// picks among the boxes on that path: large ones share a multiprocessor with fewer others, and
  /// so overlap their loads and their arithmetic less.
  bool choose_box() {
    set_reach(config_.tiling, shape_.reach());
    const double too_large = 1024.0 * target_.knob("shared_kb", 128);
    double least = std::numeric_limits<double>::infinity();
    std::optional<SeparableConfig> next = config_;
    while (next && std::isfinite(traffic(*next))) {
      const SeparableConfig box = *std::exchange(next, std::nullopt);
      const double moved = traffic(box);
      const auto blocks = static_cast<double>(element_count(box.tiling.blocks()));
      const double cost = moved * (1 + shared_bytes(box) / too_large) *
                          (1 + 0.5 * target_.multiprocessors / blocks);
      if (cost < least) least = cost, config_ = box;
      double steepest = 0;
      for (const Axis axis : {width, height, depth, channel, batch}) {
        const auto larger = grown(box, axis);
        if (!larger) continue;
        const double saved =
            (moved - traffic(*larger)) /
            (1 - static_cast<double>(element_count(larger->tiling.blocks())) / blocks);
        if (saved > steepest) steepest = saved, next = larger;
      }
    }
    return std::isfinite(least);
  }

  /// Enough threads for the busiest pass to take a whole number of turns.
  void choose_threads() {
    int runs = 0;
    for (int axis = width; axis != batch; axis = config_.after(axis)) {
      runs = std::max(runs, volume(config_.runs(axis)));
    }
    const int turns = ceil_div(runs, target_.knob("threads", 256));
    config_.tiling.workers = round_up(ceil_div(runs, turns), 32);
  }

  const Shape& shape_;
  const Target& target_;
  int bytes_;
  bool planar_;
  bool indices_;
  SeparableConfig config_;
};

}  // namespace

std::optional<Launch> plan_separable(const Shape& shape, const Target& target) {
  return SeparablePlanner(shape, target).plan();
}

}  // namespace poolcheck::kernels::window
