#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "kernels/common/planning.hpp"
#include "kernels/common/team.hpp"

namespace poolcheck::kernels {
namespace {

int power_above(i64 count) {
  return static_cast<int>(std::bit_ceil(static_cast<u64>(std::min<i64>(count, 1 << 30))));
}

constexpr int most_parts = 8;  // What every GPU with clusters allows.

/// How a few outputs with very many taps, channels-last, are spread over the GPU.
struct Spread {
  int bands;
  int parts;
  int threads;  ///< Of a block, which is one crew.
};

/// Wide bands suit DRAM, a cluster takes over a microsecond to meet, and blocks that cannot all run
/// at once leave most of the GPU idle at the end. Half the multiprocessors are enough for wide
/// loads. Narrow ones need all.
Spread spread_out(i64 pixels, int pieces, int load_bytes, i64 bytes, const Target& target) {
  const bool narrow = load_bytes < 8;
  const int enough = narrow ? target.multiprocessors : target.multiprocessors * 15 / 32;
  Spread spread{narrow ? std::min(power_above(pieces + 1) / 2, 8)
                       : std::min(power_above(pieces), 256 / load_bytes),
                1, 512};
  const auto blocks = [&] { return pixels * ceil_div(pieces, spread.bands) * spread.parts; };
  const auto narrow_bands = [&](int least_bytes) {
    while (blocks() < enough && spread.bands * load_bytes > least_bytes) spread.bands /= 2;
  };
  narrow_bands(bytes < 16 << 20 ? 32 : 128);
  while (target.clusters && blocks() < enough && spread.parts < most_parts) spread.parts *= 2;
  narrow_bands(narrow ? load_bytes : 32);
  // A cluster lies within one group of multiprocessors, so large ones leave some unused.
  const int usable = spread.parts > 2 ? target.multiprocessors * 7 / 8 : target.multiprocessors;
  if (!narrow && blocks() > usable) spread.threads = 256;
  return spread;
}

class TeamPlanner {
 public:
  TeamPlanner(const Element& element, const TeamProblem& problem, const Target& target)
      : element_(element), problem_(problem), target_(target) {}

  /// Short rows of taps make for narrow loads, which are better served from shared memory.
  [[nodiscard]] bool should_stage() const {
    const Dims& in = problem_.sizes.in;
    const int run = problem_.sizes.planar() ? problem_.taps[width] : in[channel];
    const int exact = alignment(problem_.sizes.planar() ? problem_.grain : in[channel], 16);
    const bool narrow = run * element_.bytes < 128 && exact * element_.bytes < 8;
    return target_.knob("stage_in", narrow && side_by_side() == 0 && !has_thin_pixels()) != 0;
  }

  std::optional<Launch> plan(bool staged) {
    config_ = {.tiling = {.in = problem_.sizes.in,
                          .out = problem_.sizes.out,
                          .tile = {{1, 1, 1, 1, 1}},
                          .stage_in = staged,
                          .reread = target_.knob("reread", 0)},
               .reduction = problem_.reduction,
               .divisor = problem_.divisor};
    Tiling& tiling = config_.tiling;
    choose_load();
    size_team();
    choose_items();
    const int wanted = target_.knob("threads", 128);
    share_out(tiling, wanted, wanted, wanted);
    set_reach(tiling, problem_.reach);
    choose_parts();
    choose_run_length();

    i64 last_label = 0;
    for (const Axis axis : {depth, height, width}) {
      last_label =
          last_label * tiling.in[axis] + i64{problem_.taps[axis] - 1} * problem_.step[axis];
    }
    config_.paired = element_.half() && problem_.reduction != scaled_sum &&
                     (problem_.reduction == max_value || last_label + i64{2} * cells() <= 0xffff);

    auto launch = tiled_launch(tiling, element_, false);
    if (!launch) return {};
    if (config_.crew() > 32) {
      const int rows = launch->threads / 32 + (config_.parts > 1 ? config_.parts : 0);
      launch->shared_bytes += rows * tiling.share()[channel] * TeamConfig::slot_bytes;
    }
    launch->cluster = config_.parts;
    launch->blocks *= config_.parts;
    // Left to itself, the compiler saves registers by waiting for each load in turn.
    const bool light = problem_.sizes.planar() || problem_.reduction == max_with_index;
    const int registers = staged ? 0 : light ? 64 : 128;
    launch->registers = target_.knob("registers", registers);
    launch->path = tiled_path(config_.parts > 1 ? "cluster" : "team", tiling);
    launch->headers = {"kernels/common/team.cuh", problem_.header};
    launch->statement = fmt::format("Team<{}, {}, {}>::run(tensors);", element_.name,
                                    spell("TeamConfig", config_), problem_.geometry);
    return launch;
  }

 private:
  /// With outputs to spare, a team's set-up and merging outweigh a moderate window's loads.
  [[nodiscard]] bool has_small_teams() const {
    const int taps = volume(problem_.taps);
    return problem_.sizes.planar() && taps >= 96 && taps < 256 && taps > problem_.taps[width] &&
           pixels() > i64{target_.multiprocessors} * 1024;
  }

  /// A large window over a few channels, such as an image's three colours. A few threads that walk
  /// its rows in place do less work than a warp that stages it and merges.
  [[nodiscard]] bool has_thin_pixels() const {
    return !problem_.sizes.planar() && problem_.sizes.in[channel] * element_.bytes < 16 &&
           volume(problem_.taps) >= 256;
  }

  /// How many threads should share a row of taps, or 0. They read whole sectors with no staging,
  /// but must merge their results, which pays only if an output has many taps.
  [[nodiscard]] int side_by_side() const {
    const Dims& taps = problem_.taps;
    if (!problem_.sizes.planar() || problem_.step[width] > 1 || taps[width] < 6) return 0;
    const bool long_row = taps[width] > 256 / element_.bytes;
    if (volume(taps) == taps[width]) {
      if (long_row) return element_.half() && taps[width] >= 384 ? 32 : 16;
      return taps[width] >= 48 ? 4 : 0;
    }
    if (has_small_teams()) return 2;
    if (volume(taps) >= 96) return 8;
    return volume(taps) >= 64 && problem_.reduction != max_with_index ? 4 : 0;
  }

  [[nodiscard]] int cells() const { return config_.tiling.load / config_.tiling.tile[channel]; }
  [[nodiscard]] int load_bytes() const { return config_.tiling.load * element_.bytes; }
  [[nodiscard]] i64 pixels() const {
    return element_count(problem_.sizes.out) / problem_.sizes.out[channel];
  }

  /// Channels-last, with so few outputs that whole blocks must share each one's taps.
  [[nodiscard]] bool has_few_outputs() const {
    const i64 lines =
        pixels() * ceil_div(problem_.sizes.in[channel] * i64{element_.bytes}, i64{128});
    return config_.tiling.stage_in == 0 && volume(problem_.taps) >= 700 &&
           lines < i64{target_.multiprocessors} * 5;
  }

  [[nodiscard]] int planar_load() const {
    if (problem_.step[width] > 1) return 1;
    // No load may pass the tensor's end.
    const int widest = alignment(element_count(problem_.sizes.in), element_.per_vector());
    const int exact = alignment(problem_.grain, widest);
    // A load that overhangs the row wastes its spare elements, so take the narrowest of which this
    // many cover it. Labels make each spare element dearer.
    const bool one_row = volume(problem_.taps) == problem_.taps[width];
    const bool indices = problem_.reduction == max_with_index;
    const bool plenty = pixels() > i64{target_.multiprocessors} * 128;
    const int loads =
        one_row ? (indices ? 32 : 8) : (side_by_side() == 4 || (indices && plenty) ? 4 : 8);
    // Over several rows, blanking the spare elements of the widest loads costs more than they save.
    const int most = one_row ? widest : std::max(8 / element_.bytes, 1);
    const int ragged =
        config_.tiling.stage_in != 0
            ? 1
            : std::min(power_above(ceil_div(problem_.taps[width] - 1, loads - 1)), most);
    return std::min(
        widest,
        target_.knob("load", 2 * exact >= ragged && exact > 1 ? exact : std::max(exact, ragged)));
  }

  void choose_load() {
    Tiling& tiling = config_.tiling;
    if (problem_.sizes.planar()) {
      tiling.load = planar_load();
      tiling.threads[channel] = 1;
      config_.ragged = problem_.grain % tiling.load != 0;
      return;
    }
    const int channels = tiling.in[channel];
    // Unless the window is large, merging and storing a wide load's indices is most of the work.
    const bool narrow = problem_.reduction == max_with_index && volume(problem_.taps) <= 400;
    const int widest = target_.knob("load", narrow ? 2 : 16);
    tiling.load = tiling.tile[channel] =
        alignment(channels, std::min(element_.per_vector(), widest));
    const int pieces = channels / tiling.load;
    // A block spans up to two lines of channels, or as little as a sector if blocks would be few.
    int bands = std::min({power_above(pieces), 256 / load_bytes(), 32});
    while (bands * load_bytes() > 32 &&
           pixels() * ceil_div(pieces, bands) < target_.multiprocessors)
      bands /= 2;
    spread_.reset();
    if (has_few_outputs()) {
      const i64 bytes = element_count(tiling.in) * element_.bytes;
      spread_ = spread_out(pixels(), pieces, load_bytes(), bytes, target_);
      bands = spread_->bands;
    }
    tiling.threads[channel] = target_.knob("bands", bands);
  }

  /// A team grows, up to a warp, until none of its threads has more loads than this.
  [[nodiscard]] i64 loads_of_a_thread() const {
    const bool planar = problem_.sizes.planar();
    const double uses = static_cast<double>(element_count(problem_.sizes.out)) *
                        volume(problem_.taps) /
                        static_cast<double>(element_count(problem_.sizes.in));
    // Where windows overlap much, neighbouring threads already load the same cells.
    if (!planar && uses > 4) return std::numeric_limits<int>::max();
    if (config_.tiling.stage_in != 0) return element_.half() ? 64 : 32;
    return has_small_teams() ? 128 : planar ? 32 : 16;
  }

  /// Gives the team enough threads to fill the GPU, and to read whole sectors at a time.
  void size_team() {
    Tiling& tiling = config_.tiling;
    const Dims& taps = problem_.taps;
    const bool staged = tiling.stage_in != 0;
    const int overhang = config_.ragged != 0 ? cells() - alignment(problem_.grain, cells()) : 0;
    const int loads = ceil_div(taps[width] + overhang, cells());
    const i64 work = i64{loads} * taps[height] * taps[depth];
    const i64 teams = element_count(tiling.out) / tiling.tile[channel];
    const auto filling = [&](int threads, int least_loads) {
      return std::min(power_above(ceil_div<i64>(i64{target_.multiprocessors} * threads, teams)),
                      power_above(ceil_div<i64>(work, least_loads)));
    };
    const int to_fill = std::max(filling(256, 2), filling(512, 48));
    const int to_share =
        std::min(power_above(ceil_div<i64>(work, loads_of_a_thread())), has_thin_pixels() ? 8 : 32);
    int to_coalesce = 1;
    if (!staged && side_by_side() != 0) {
      to_coalesce = std::min(power_above(loads), side_by_side());
    } else if (!staged && problem_.sizes.planar() && loads * load_bytes() >= 64) {
      to_coalesce = 32 / load_bytes();
    }
    const int wanted = spread_ ? spread_->threads / tiling.threads[channel]
                               : std::max({to_fill, to_share, to_coalesce});
    const int members = std::min(target_.knob("members", wanted), 512 / tiling.threads[channel]);
    // In shared memory nothing is gained by reading side by side, and whole rows are less work.
    const int wide = staged ? ceil_div(members, power_above(taps[height])) : members;
    config_.columns = std::min({members, power_above(loads), target_.knob("columns", wide)});
    const int rows = std::min(members / config_.columns, power_above(taps[height]));
    tiling.team = rows * config_.columns;
    config_.steps = {
        {1, taps[depth], ceil_div(taps[height], rows), ceil_div(loads, config_.columns), 1}};
  }

  /// If there are too few outputs for a block on each multiprocessor, a cluster shares each.
  void choose_parts() {
    const Tiling& tiling = config_.tiling;
    config_.parts = 1;
    const bool one_crew = config_.crew() > 32 && tiling.block_size() == config_.crew();
    const i64 blocks = element_count(tiling.blocks());
    if (!target_.clusters || !one_crew || tiling.stage_in != 0 || blocks > 1 << 20) return;
    // Meeting takes time, which pays only if most multiprocessors would be idle.
    const auto wants_more = [&](int parts) {
      if (spread_) return parts < spread_->parts;
      return 3 * blocks <= target_.multiprocessors && parts < most_parts &&
             2 * blocks * parts <= target_.multiprocessors;
    };
    int parts = 1;
    while (wants_more(parts) && volume(config_.steps) >= 8 * parts) parts *= 2;
    config_.parts = target_.knob("parts", parts);
  }

  /// Enough loads to cover DRAM's latency, few enough to stay in registers, and whole rows if they
  /// fit.
  void choose_run_length() {
    const int most = target_.knob("run", load_bytes() > 8 ? 12 : 16);
    const int unit = config_.steps[width] <= most ? config_.steps[width] : 1;
    const int units = ceil_div(volume(config_.steps) / unit, config_.parts);
    config_.run_length = unit * ceil_div(units, ceil_div(units, most / unit));
  }

  /// A thread with few loads takes several batch items, while there are threads to spare.
  void choose_items() {
    Tiling& tiling = config_.tiling;
    const i64 threads = element_count(tiling.out) / tiling.tile[channel] * tiling.team;
    const i64 loads = volume(config_.steps);
    int items = 1;
    while (items < 4 && items * loads * load_bytes() <= 24 && items * loads <= 12 &&
           threads / 2 / items >= i64{target_.multiprocessors} * 1024) {
      items *= 2;
    }
    tiling.tile[batch] =
        config_.crew() > 32 ? 1 : std::min(target_.knob("items", items), most_items(tiling));
  }

  const Element& element_;
  const TeamProblem& problem_;
  const Target& target_;
  TeamConfig config_{};
  std::optional<Spread> spread_;
};

}  // namespace

std::optional<Launch> plan_team(const Element& element, const TeamProblem& problem,
                                const Target& target) {
  TeamPlanner planner(element, problem, target);
  if (planner.should_stage()) {
    if (auto launch = planner.plan(true)) return launch;
  }
  return planner.plan(false);
}

}  // namespace poolcheck::kernels
