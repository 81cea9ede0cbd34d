#pragma once

// Large or uneven windows. A team of threads shares the taps of one output (of a run of channels,
// if those are the fastest axis) and merges its partial results by shuffles. In a tensor with
// planes, loads are aligned in the tensor and not in the row, so any width can use wide ones.

#include "kernels/common/fold.cuh"
#include "kernels/common/staging.cuh"
#include "kernels/common/team.hpp"

namespace poolcheck::kernels {

template <class T, TeamConfig Config, auto Geometry>
class Team {
  static constexpr Tiling plan = Config.tiling;
  static constexpr auto how = static_cast<Reduction>(Config.reduction);
  using In = Input<T, plan>;
  using Value = Either<how == scaled_sum && !is_real<T>, i64, Wide<T>>;
  using Single = Fold<how, Value>;
  using Partial = Either<Config.paired != 0, PairFold<how, T>, Single>;

  static constexpr int items = plan.tile[batch];
  static constexpr int lanes = plan.tile[channel];
  static constexpr int bands = plan.threads[channel];
  static constexpr int cells = plan.load / lanes;  ///< Along the width, in one load.
  static constexpr int partials = ceil_div(lanes, Partial::lanes);
  static constexpr int steps = volume(Config.steps);
  static constexpr int run_length = Config.run_length;
  static constexpr int parts = Config.parts;
  using Piece = Vec<T, plan.load>;

  /// The taps of the team's outputs, and this thread's place among those that share them.
  struct Share {
    Taps<int> d, h, w;
    int row;
    int column;
  };

  /// One of the team's outputs.
  struct Job {
    bool active;
    const T* corner;  ///< Its first tap.
    Partial results[partials];
  };

  /// Where one load falls.
  struct Place {
    bool exists;
    int x;       ///< The tap that its first element is, counted along the row. It may be negative.
    int offset;  ///< That element's distance from the first tap, in memory,
    int cell;    ///< and in the image.
  };

  PC_FN static Partial partial_of(const Piece& piece, int i) {
    // Along the width, labels tell a load's elements apart.
    const u32 label = cells > 1 ? i * Partial::lanes : 0;
    if constexpr (Partial::lanes == 2) {
      return {piece.words[i], cells > 1 ? label * 0x10001U + 0x10000U : 0};
    } else {
      return Partial::of(piece, i, label);
    }
  }

  /// `first` is a multiple of `run_length`, and `turn` a constant below it.
  PC_FN static Place place_of(const Job& job, const Share& share, u32 first, int turn) {
    constexpr Dims in = plan.in;
    constexpr Dims pitch = In::pitch();
    constexpr Dims count = Config.steps;
    constexpr bool whole_rows = run_length % count[width] == 0;
    const u32 line =
        whole_rows ? first / count[width] + turn / count[width] : (first + turn) / count[width];
    const auto along =
        static_cast<int>(whole_rows ? turn % count[width] : (first + turn) % count[width]);
    const auto z = static_cast<int>(count[depth] == 1 ? 0 : line / count[height]);
    const int y =
        (static_cast<int>(line) - z * count[height]) * (plan.team / Config.columns) + share.row;
    const int row = z * share.d.step * pitch[depth] + y * share.h.step * pitch[height];
    const auto address = static_cast<int>(reinterpret_cast<u64>(job.corner) / sizeof(T));
    const int lead =
        Config.ragged == 0 ? 0 : (address + (in[width] % cells == 0 ? 0 : row)) & (cells - 1);
    const int x = (along * Config.columns + share.column) * cells - lead;
    return {job.active && (steps % run_length == 0 || first + turn < steps) && z < share.d.count &&
                y < share.h.count && x < share.w.count && share.w.count > 0,
            x, row + x * share.w.step * pitch[width],
            (z * share.d.step * in[height] + y * share.h.step) * in[width] + x * share.w.step};
  }

  PC_FN static void take(Job& job, Piece piece, const Place& place, int taps) {
    if constexpr (Config.ragged != 0) {
      PC_UNROLL
      for (int i = 0; i < cells; ++i) {
        if (static_cast<u32>(place.x + i) >= static_cast<u32>(taps))
          piece.set(i, neutral<how, T>());
      }
    }
    // Labels count from `cells` before the first tap, so that none is negative.
    const u32 label = place.cell + cells;
    if constexpr (cells > 1) {
      Partial along = partial_of(piece, 0);
      PC_UNROLL
      for (int i = 1; i < cells / Partial::lanes; ++i) along.append(partial_of(piece, i));
      job.results[0].append(along.moved(label));
    } else {
      PC_UNROLL
      for (int i = 0; i < partials; ++i) job.results[i].append(partial_of(piece, i).moved(label));
    }
  }

  PC_FN static void gather(Job (&jobs)[items], const Share& share) {
    constexpr u32 of_a_part = round_up(ceil_div(steps, parts), run_length);
    const u32 begin = blockIdx.x % parts * of_a_part;
    const u32 end = lesser<u32>(begin + of_a_part, steps);
    PC_NO_UNROLL
    for (u32 first = begin; first < end; first += run_length) {
      Piece pieces[items * run_length];
      Place places[items * run_length];
      PC_UNROLL
      for (int i = 0; i < items * run_length; ++i) {
        const Job& job = jobs[i / run_length];
        places[i] = place_of(job, share, first, i % run_length);
        pieces[i] = Piece::filled(neutral<how, T>());
        if (places[i].exists) pieces[i].template load<In::space>(job.corner + places[i].offset);
      }
      PC_UNROLL
      for (int i = 0; i < items * run_length; ++i) {
        take(jobs[i / run_length], pieces[i], places[i], share.w.count);
      }
    }
  }

  /// Leaves the team's result with its first thread.
  PC_FN static void combine(Single (&results)[lanes]) {
    constexpr int crew = Config.crew();
    PC_UNROLL
    for (int distance = bands; distance < lesser(crew, 32); distance *= 2) {
      PC_UNROLL
      for (Single& result : results) {
        Single other{__shfl_xor_sync(~0U, result.value, distance), 0};
        if constexpr (how == max_with_index)
          other.label = __shfl_xor_sync(~0U, result.label, distance);
        result.merge(other);
      }
    }
    if constexpr (crew > 32) combine_warps(results);
    if constexpr (parts > 1) combine_blocks(results);
  }

  using Slot = Vec<u32, sizeof(Single) / 4>;

  /// Shared memory has a row of slots for each warp of the block, then one for each block of the
  /// cluster. A row has one for each lane of each band. This is the thread's band's slot, `further`
  /// lanes on from the row's first.
  PC_FN static u32* slot(u32 row, int further) {
    static_assert(items == 1 && sizeof(Single) <= TeamConfig::slot_bytes);
    constexpr int slots_at = plan.outputs_at(sizeof(T));
    const u32 first = row * lanes * bands + threadIdx.x % 32;
    return reinterpret_cast<u32*>(shared_memory() + slots_at + first * sizeof(Single)) +
           further * bands * Slot::word_count;
  }

  /// Takes in the rows after `row`, which is this thread's own, up to `Rows` in all.
  template <int Rows>
  PC_FN static void merge_slots(Single (&results)[lanes], u32 row) {
    PC_UNROLL
    for (int i = lanes; i < Rows * lanes; ++i) {
      results[i % lanes].merge(
          bits_as<Single>(load_vec<shared_space, Slot::word_count>(slot(row, i))));
    }
  }

  PC_FN static void combine_warps(Single (&results)[lanes]) {
    constexpr int crew = Config.crew();
    const u32 warp = threadIdx.x / 32;
    PC_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      if (threadIdx.x % 32 < bands) {
        bits_as<Slot>(results[lane]).template store<shared_space>(slot(warp, lane));
      }
    }
    __syncthreads();
    if (threadIdx.x % crew < bands) merge_slots<crew / 32>(results, warp);
  }

  PC_FN static void combine_blocks(Single (&results)[lanes]) {
    constexpr int warps = plan.block_size() / 32;
    const u32 part = blockIdx.x % parts;
    cluster_barrier();
    if (threadIdx.x < bands && part != 0) {
      PC_UNROLL
      for (int i = 0; i < lanes * Slot::word_count; ++i) {
        const int lane = i / Slot::word_count;
        const int word = i % Slot::word_count;
        send_to_first_block(slot(warps + part, lane) + word,
                            bits_as<Slot>(results[lane]).words[word]);
      }
    }
    cluster_barrier();
    if (threadIdx.x < bands && part == 0) merge_slots<parts>(results, warps);
  }

  /// `at` is the job's first output.
  PC_FN static void finish(const Job& job, const Share& share, const Dims& at,
                           const Tensors& tensors) {
    constexpr auto geometry = Geometry;
    constexpr Dims in = plan.in;
    constexpr Dims out = plan.out;
    Single results[lanes];
    PC_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      if constexpr (Partial::lanes == 2) {
        results[lane] = job.results[lane / 2].lane(lane % 2);
      } else {
        results[lane] = job.results[lane];
      }
    }
    if constexpr (cells > 1 && Partial::lanes == 2) results[0].merge(job.results[0].lane(1));
    combine(results);
    if (!job.active || share.row != 0 || share.column != 0 || blockIdx.x % parts != 0) return;

    const i64 offset = offset_of(at, out);
    Value values[lanes];
    PC_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      values[lane] = results[lane].value;
      if constexpr (how == scaled_sum) {
        values[lane] = averaged<T, Config.divisor>(values[lane], geometry.divisor(at, in, out));
      }
    }
    Vec<T, lanes>::narrowed(values).template store<global_space>(static_cast<T*>(tensors.out[0]) +
                                                                 offset);
    if constexpr (how == max_with_index) {
      const int corner = (share.d.first * in[height] + share.h.first) * in[width] + share.w.first;
      Vec<i64, lanes> indices;
      PC_UNROLL
      for (int lane = 0; lane < lanes; ++lane)
        indices.set(lane, corner + results[lane].label - cells);
      constexpr int together = lesser(lanes, 2);
      PC_UNROLL
      for (int lane = 0; lane < lanes; lane += together) {
        indices.template part<together>(lane).template store<global_space>(
            static_cast<i64*>(tensors.out[1]) + offset + lane);
      }
    }
  }

 public:
  PC_FN static void run(const Tensors& tensors) {
    constexpr auto geometry = Geometry;
    constexpr Dims size = plan.in;
    constexpr Dims out = plan.out;
    const Region outputs = block_outputs<plan, parts>();
    Dims start = outputs.origin;
    PC_UNROLL
    for (int axis = depth; axis <= width; ++axis) {
      start[axis] = geometry.start(axis, start[axis], size[axis], out[axis]);
    }
    const In in(tensors.in[0], start);

    const u32 member = threadIdx.x / bands % plan.team;
    const u32 team = threadIdx.x / Config.crew() * bands + threadIdx.x % bands;
    const Seat seat = thread_outputs<plan, plan.tile>(team, outputs);
    const Dims first = outputs.origin + seat.local;
    const auto along = [&](int axis) {
      return geometry.taps(axis, first[axis], size[axis], out[axis]);
    };
    const Share share{along(depth), along(height), along(width),
                      static_cast<int>(member / Config.columns),
                      static_cast<int>(member % Config.columns)};

    Job jobs[items];
    PC_UNROLL
    for (int i = 0; i < items; ++i) {
      jobs[i].active = seat.active && (i == 0 || first[batch] + i < out[batch]);
      jobs[i].corner =
          in.at({{first[batch] + i, share.d.first, share.h.first, share.w.first, first[channel]}});
      PC_UNROLL
      for (Partial& result : jobs[i].results) {
        result = Partial{partial_of(Piece::filled(neutral<how, T>()), 0).value, 0}.moved(cells);
      }
    }
    In::wait();
    gather(jobs, share);
    PC_UNROLL
    for (int i = 0; i < items; ++i) finish(jobs[i], share, first + Dims{{i}}, tensors);
  }
};

}  // namespace poolcheck::kernels
