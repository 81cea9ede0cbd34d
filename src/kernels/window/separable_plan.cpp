#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <numeric>
#include <vector>

#include "kernels/window/separable_time.hpp"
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

/// Ways to share an axis evenly among blocks: a block's outputs along it, from few to all, each
/// about a third more than the last.
std::vector<int> shares_of(int size) {
  std::vector<int> shares{std::min(size, 2)};
  while (shares.back() < std::min(size, most_shared_bytes)) {
    const int wanted = shares.back() + ceil_div(shares.back(), 3);
    const int blocks = std::min(ceil_div(size, wanted), ceil_div(size, shares.back()) - 1);
    shares.push_back(ceil_div(size, std::max(blocks, 1)));
  }
  return shares;
}

/// A block's outputs along an axis, as runs.
struct Cut {
  int length;
  int runs;
};

/// Tries the plans that differ in their lanes, their staging, their runs and their block's box,
/// and keeps the one that `separable_cycles` takes for the fastest.
class SeparablePlanner {
 public:
  SeparablePlanner(const Shape& shape, const Target& target)
      : shape_(shape),
        target_(target),
        bytes_(shape.element.bytes),
        planar_(shape.sizes.planar()),
        indices_(shape.reduction == max_with_index),
        shared_limit_(std::min(1024 * target.knob("shared_kb", 1024), most_shared_bytes)),
        config_{.tiling = {.in = shape.sizes.in,
                           .out = shape.sizes.out,
                           .tile = {{1, 1, 1, 1, 1}},
                           .threads = {{1, 1, 1, 1, 1}},
                           .reread = 1},
                .window = shape.window,
                .reduction = shape.reduction} {
    const bool long_sum = !shape.element.real() && bytes_ == 4 && shape.window.fixed_divisor != 1;
    config_.value_bytes = shape.reduction != scaled_sum ? bytes_
                          : long_sum                    ? 8
                                                        : std::max(bytes_, 4);
  }

  std::optional<Launch> plan() {
    for (const Axis axis : spatial) {
      if (shape_.window.reach(axis, 1) > most_cells) return {};
    }
    // Short integers are summed in 32 bits.
    const bool short_sum = !shape_.element.real() && bytes_ <= 2 && shape_.reduction == scaled_sum;
    if (short_sum && volume(shape_.window.kernel) > 1 << 16) return {};
    search(choices("band_bytes", {64, 128, 256}));
    // Bands of one sector are slow, but leave room for the largest windows.
    if (!best_ && !planar_) search({32});
    if (!best_) return {};
    const Tiling& tiling = best_->tiling;
    return Launch{
        .path = tiled_path("separable", tiling),
        .headers = {"kernels/window/separable.cuh"},
        .statement = fmt::format("window::Separable<{}, {}>::run(tensors);", shape_.element.name,
                                 spell("window::SeparableConfig", *best_)),
        .blocks = element_count(tiling.blocks()),
        .threads = tiling.workers,
        .shared_bytes = best_->shared_bytes(bytes_),
        .registers = target_.knob("registers", 0)};
  }

 private:
  [[nodiscard]] std::vector<int> choices(const char* knob, const std::vector<int>& usual) const {
    const int forced = target_.knob(knob, -1);
    return forced < 0 ? usual : std::vector{forced};
  }

  /// A block takes a band of the channels, to have room for more pixels.
  void search(const std::vector<int>& band_bytes) {
    for (const int lanes : lane_choices()) {
      config_.lanes = lanes;
      list_bands(band_bytes);
      for (const int percent : choices("run_percent", {80, 150})) {
        for (const Axis axis : {batch, depth, height, width}) list_cuts(axis, percent);
        // Threads along a plane's row would read global memory too far apart.
        for (const int staged : planar_ ? choices("stage_in", {1}) : choices("stage_in", {0, 1})) {
          config_.tiling.stage_in = staged;
          try_boxes(channel);
        }
      }
    }
  }

  [[nodiscard]] bool ends_along_row() const { return planar_ && config_.last_pass() == width; }

  [[nodiscard]] std::vector<int> lane_choices() const {
    if (ends_along_row()) return {1};
    // One load takes a cell's values, and another its labels.
    const int widest = 16 / std::max(config_.value_bytes, indices_ ? 4 : 1);
    const int most = planar_ ? widest : alignment(shape_.sizes.in[channel], widest);
    std::vector<int> lanes = choices("lanes", {2, 4});
    for (int& count : lanes) count = std::min(count, most);
    if (lanes.front() == lanes.back()) lanes.resize(1);
    return lanes;
  }

  /// Longer runs load fewer cells twice, but take more registers and leave fewer threads.
  [[nodiscard]] int longest_run(Axis axis, int percent) const {
    const int lanes = planar_ && axis == width ? 1 : config_.lanes;
    const int words = ceil_div(lanes * config_.value_bytes, 4) * (indices_ ? 2 : 1);
    const int cells = std::max(32 / lanes, shape_.window.kernel[axis]) * percent / 100;
    return std::clamp(std::min(cells / shape_.window.stride[axis], 64 / words), 1, 48);
  }

  /// The widest load that starts every run along a row.
  [[nodiscard]] int row_load(int length) const {
    const int step = length < shape_.sizes.out[width] ? length * shape_.window.stride[width] : 0;
    return alignment(std::gcd(shape_.sizes.in[width], step), shape_.element.per_vector());
  }

  /// About the cycles that a multiprocessor spends on 32 rows of a plane that are cut so.
  [[nodiscard]] int row_cycles(Cut cut) const {
    const auto& [in, out] = shape_.sizes;
    const auto [length, runs] = cut;
    const int step = length * shape_.window.stride[width];
    const int cells = shape_.window.reach(width, length);
    const int load = row_load(length);
    const int held = ends_along_row() ? bytes_ : config_.value_bytes;
    const int store =
        alignment(ends_along_row() ? std::gcd(length, out[width]) : length, 16 / held);
    const int loads = ceil_div(std::min(cells, in[width]), load);
    const int stores = length / store;
    const int turns =
        loads * bank_turns(load * bytes_, step * bytes_, runs, i64{in[width]} * bytes_) +
        stores * bank_turns(store * held, length * held, 32, 0);
    const int instructions = 40 + 2 * cells + 6 * length + loads + stores;
    return runs * (turns + instructions / 3);
  }

  /// The length of a run along a plane's row sets the width of its loads, and their bank conflicts.
  [[nodiscard]] Cut cut_row(int share, int longest) const {
    const int size = shape_.sizes.out[width];
    const int lanes = config_.lanes;
    // Where rows start on a sector, so does each block's part of them.
    const int sector = share < size && i64{size} * bytes_ % 32 == 0 ? 32 / bytes_ : 1;
    const auto cut_of = [&](int length) {
      return Cut{length, round_up(ceil_div(share, length), sector / std::gcd(sector, length))};
    };
    const int first = round_up(std::min(longest, share), lanes);
    Cut best = cut_of(first);
    int least = row_cycles(best);
    for (int length = first - lanes; 2 * length >= first; length -= lanes) {
      const int cycles = row_cycles(cut_of(length));
      if (cycles < least) least = cycles, best = cut_of(length);
    }
    return best;
  }

  void list_bands(const std::vector<int>& band_bytes) {
    const int size = shape_.sizes.out[channel];
    const int lanes = planar_ ? 1 : config_.lanes;
    cuts_[channel].clear();
    for (const int bytes : band_bytes) {
      const int band = std::max(bytes / bytes_, lanes);
      cuts_[channel].push_back({lanes, (size < 2 * band ? size : band) / lanes});
      if (size < 2 * band) break;
    }
  }

  /// From the smallest share of an axis to the largest.
  void list_cuts(Axis axis, int percent) {
    std::vector<Cut>& cuts = cuts_[axis];
    cuts.clear();
    const int size = shape_.sizes.out[axis];
    if (axis == batch) cuts.push_back({1, 1});
    const int longest = axis != batch && config_.has_pass(axis) ? longest_run(axis, percent) : 1;
    if (longest == 1 && axis != batch && axis != width) cuts.push_back({1, 1});
    for (const int share : shares_of(size)) {
      if (axis == batch && share > most_items(config_.tiling)) break;
      const int runs = ceil_div(share, longest);
      if (!planar_ || axis != width) {
        cuts.push_back({ceil_div(share, runs), runs});
      } else if (share >= std::min(size, 16)) {
        cuts.push_back(cut_row(share, longest));
      }
    }
  }

  /// Tries every cut of this axis and of the slower ones. False if not even the smallest fits.
  bool try_boxes(int axis) {
    if (axis < batch) return try_box();
    Tiling& tiling = config_.tiling;
    bool fits = false;
    for (const Cut cut : cuts_[axis]) {
      tiling.tile[axis] = cut.length;
      tiling.threads[axis] = cut.runs;
      if (!try_boxes(axis - 1)) break;
      fits = true;
      // Several batch items are worth a block only if it takes each whole.
      if (axis == batch && element_count(tiling.blocks()) > tiling.blocks()[batch]) break;
    }
    return fits;
  }

  bool try_box() {
    Tiling& tiling = config_.tiling;
    set_reach(tiling, shape_.reach());
    // The layout's own arithmetic has 32 bits, so this comes first.
    double cells = 1;
    for (int axis = batch; axis < axes; ++axis) {
      cells *= std::max(std::min(tiling.reach[axis], tiling.in[axis]), tiling.share()[axis]);
    }
    if (cells > 4 * most_shared_bytes) return false;
    if (shape_.reach()(width, tiling.tile[width]) > i64{2} * most_cells) return false;
    if (element_count(tiling.blocks()) > std::numeric_limits<int>::max()) return true;

    const int lanes = ends_along_row() ? tiling.tile[width] : config_.lanes;
    const int row = tiling.out[planar_ ? width : channel];
    tiling.load = planar_ ? row_load(tiling.tile[width]) : lanes;
    tiling.store = alignment(std::gcd(lanes, row), shape_.element.per_vector());
    choose_labels();
    // Unstaged, such stores would leave gaps between those of a warp's threads.
    const bool gaps = ends_along_row() || tiling.store < lanes || (indices_ && lanes > 2);
    const bool ragged = i64{row} * bytes_ % 32 != 0;
    tiling.stage_out = target_.knob("stage_out", gaps);
    const bool fits = try_threads();
    if (tiling.stage_out == 0 && target_.knob("stage_out", ragged) != 0) {
      tiling.stage_out = 1;
      try_threads();
    }
    return fits;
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

  /// A block has the threads for its busiest pass to take a whole number of turns.
  bool try_threads() {
    if (config_.shared_bytes(bytes_) > shared_limit_) return false;
    int runs = 0;
    for (int axis = width; axis != batch; axis = config_.after(axis)) {
      runs = std::max(runs, volume(config_.runs(axis)));
    }
    for (const int most : most_threads_) {
      config_.tiling.workers = round_up(ceil_div(runs, ceil_div(runs, most)), 32);
      const double cycles = separable_cycles(config_, bytes_, target_);
      if (cycles < least_cycles_) least_cycles_ = cycles, best_ = config_;
      if (runs <= most) break;
    }
    return true;
  }

  const Shape& shape_;
  const Target& target_;
  int bytes_;
  bool planar_;
  bool indices_;
  int shared_limit_;
  std::vector<int> most_threads_ = choices("threads", {128, 256});
  SeparableConfig config_;  ///< The plan being tried.
  std::array<std::vector<Cut>, axes> cuts_;
  std::optional<SeparableConfig> best_;
  double least_cycles_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::optional<Launch> plan_separable(const Shape& shape, const Target& target) {
  // A search takes milliseconds, and the same call comes again and again.
  static std::mutex mutex;
  static std::map<std::string, std::optional<Launch>> plans;
  const std::string key = fmt::format(
      "{} {} {} {} {} {}", shape.element.name, static_cast<int>(shape.reduction),
      spell("", shape.sizes), spell("", shape.window), target.multiprocessors, target.knobs);
  std::unique_lock lock(mutex);
  if (const auto found = plans.find(key); found != plans.end()) return found->second;
  lock.unlock();
  std::optional<Launch> launch = SeparablePlanner(shape, target).plan();
  lock.lock();
  return plans[key] = std::move(launch);
}

}  // namespace poolcheck::kernels::window
