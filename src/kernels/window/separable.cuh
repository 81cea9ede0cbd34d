#pragma once

// Windows that overlap much. A block reduces its box of the input along one axis at a time, and
// keeps the partial results in shared memory. The width comes first and the depth last, so that of
// equal maxima the first in the input's order wins.

#include "kernels/window/results.cuh"
#include "kernels/window/run.cuh"
#include "kernels/window/separable.hpp"

namespace poolcheck::kernels::window {

template <class T, SeparableConfig Config>
class Separable {
  static constexpr Tiling plan = Config.tiling;
  static constexpr auto how = static_cast<Reduction>(Config.reduction);
  static constexpr bool planar = plan.in[channel] == 1;
  static constexpr int lanes = Config.lanes;

  using In = Input<T, plan>;
  using Out =
      Results<T, plan, Config.window, how, Config.written_at(Config.last_pass(), sizeof(T))>;
  using Value = Accumulator<T, how, Config.window.fixed_divisor>;
  using Single = Fold<how, Value>;
  using Partial = Either<Config.paired != 0, PairFold<how, T>, Single>;
  using Cell = Bundle<Partial, lanes / Partial::lanes>;

  // A partial result in shared memory. Its label counts from its window's first cell.
  using Held = Either<how == scaled_sum, Value, T>;
  using Label = Either<Config.label_bytes == 2, u16, u32>;
  static_assert(sizeof(Held) == Config.value_bytes);

  struct Block {
    Region inputs;  ///< Padding left out.
    Region outputs;
    In in;
    Out out;
  };

  template <class Item, int Along>
  using RunAlong = Run<Item, plan.tile[Along], Config.window.kernel[Along],
                       Config.window.stride[Along], Config.window.dilation[Along]>;

  /// What a label grows by from one cell to the next along an axis.
  template <int Along>
  static constexpr u32 label_step = dense_strides(plan.in)[Along] / plan.in[channel];

  template <int Along>
  PC_FN static Held* held_values() {
    constexpr int at = Config.written_at(Along, sizeof(T));
    return reinterpret_cast<Held*>(shared_memory() + at);
  }

  template <int Along>
  PC_FN static Label* held_labels() {
    constexpr int at = Config.written_at(Along, sizeof(T)) + Config.labels_at(Along);
    return reinterpret_cast<Label*>(shared_memory() + at);
  }

  template <class Element>
  PC_FN static Cell cell_of(const Vec<Element, lanes>& values, const Vec<Label, lanes>& labels) {
    Cell cell;
    PC_UNROLL
    for (int i = 0; i < lanes / Partial::lanes; ++i) {
      if constexpr (Partial::lanes == 1) {
        cell.of[i] = Partial::of(values, i, labels.get(i));
      } else if constexpr (sizeof(T) == 2) {
        cell.of[i] = {values.words[i], labels.words[i]};
      } else {
        cell.of[i] = {__byte_perm(values.words[i / 2], 0, i % 2 == 0 ? 0x1100 : 0x3322), 0};
      }
    }
    return cell;
  }

  /// Stores `Count` neighbours along the fastest axis: for the next pass, or as outputs.
  template <int Along, int Count, class Item>
  PC_FN static void put(const Block& block, const Item* row, const Dims& local) {
    if constexpr (Along == Config.last_pass()) {
      block.out.template put<Count>(row, local, block.outputs.origin + local);
    } else {
      constexpr Dims pitch = dense_strides(Config.result_size(Along));
      store_held(held_values<Along>() + dot(local, pitch), packed_values<Held, Count>(row));
      if constexpr (how == max_with_index) {
        Vec<Label, Count> labels{};
        PC_UNROLL
        for (int i = 0; i < Count / Item::lanes; ++i) {
          if constexpr (Item::lanes == 2) labels.words[i] = row[i].label;
          if constexpr (Item::lanes == 1) labels.set(i, static_cast<Label>(row[i].label));
        }
        store_held(held_labels<Along>() + dot(local, pitch), labels);
      }
    }
  }

  template <class Element, int Count>
  PC_FN static void store_held(Element* to, const Vec<Element, Count>& vec) {
    constexpr int together = lesser(Count & -Count, 16 / static_cast<int>(sizeof(Element)));
    PC_UNROLL
    for (int i = 0; i < Count; i += together) {
      vec.template part<together>(i).template store<shared_space>(to + i);
    }
  }

  /// A run along the rows of a plane. Its cells are loaded as aligned pieces.
  PC_FN static void run_along_row(const Block& block, const Dims& local, const T* from, int start) {
    constexpr int length = plan.tile[width];
    constexpr int load = plan.load;
    constexpr int pad = Config.window.pad[width];
    constexpr int stride = Config.window.stride[width];
    constexpr int lead = round_up(pad, load) - pad;
    Vec<T, load> piece;
    Single results[length];
    RunAlong<Single, width>::reduce(results, [&](int i) {
      const int within = (lead + i) % load;
      if (i == 0 || within == 0) {
        piece = Vec<T, load>::filled(neutral<how, T>());
        if (has_cell<plan, Config.window, width>(start, i - within)) {
          piece.template load<In::space>(from + i - within);
        }
      }
      return Single::of(piece, within, i);
    });
    PC_UNROLL
    for (int i = 0; i < length; ++i) results[i] = results[i].moved(-i * stride);
    put<width, length>(block, results, local);
  }

  /// A run along any other axis. Its cells lie `Step` apart from `from`, and their labels, if they
  /// have any yet, likewise from `labelled`.
  template <int Along, Space Where, int Step, class Element>
  PC_FN static void run_across(const Block& block, const Dims& local, int start,
                               const Element* from, const Label* labelled = nullptr) {
    constexpr int length = plan.tile[Along];
    constexpr int stride = Config.window.stride[Along];
    Cell results[length];
    RunAlong<Cell, Along>::reduce(results, [&](int i) {
      auto values = Vec<Element, lanes>::filled(neutral<how, Element>());
      Vec<Label, lanes> labels{};
      if (has_cell<plan, Config.window, Along>(start, i)) {
        values.template load<Where>(from + i * Step);
        if constexpr (how == max_with_index && Along != width) {
          labels.template load<shared_space>(labelled + i * Step);
        }
      }
      return cell_of(values, labels).moved(i * label_step<Along>);
    });
    PC_UNROLL
    for (int i = 0; i < length; ++i) {
      if (!has_output<plan, Along>(block.outputs.origin[Along] + local[Along], i)) continue;
      Dims at = local;
      at[Along] += i;
      put<Along, lanes>(block, results[i].moved(-i * stride * label_step<Along>).of, at);
    }
  }

  /// `local` is the run's first result. `Before` is the axis of the pass before this one.
  template <int Along, int Before>
  PC_FN static void take_run(const Block& block, const Dims& local) {
    const int start = first_tap<Config.window>(block.outputs.origin + local)[Along];
    if constexpr (Along == width) {
      Dims first = block.inputs.origin + local;
      first[width] = start;
      const T* from = block.in.at(first);
      if constexpr (planar) {
        run_along_row(block, local, from, start);
      } else {
        run_across<width, In::space, In::pitch()[width]>(block, local, start, from);
      }
    } else {
      constexpr Dims pitch = dense_strides(Config.result_size(Before));
      Dims first = local;
      first[Along] = start - block.inputs.origin[Along];
      const int offset = dot(first, pitch);
      run_across<Along, shared_space, pitch[Along]>(
          block, local, start, held_values<Before>() + offset, held_labels<Before>() + offset);
    }
  }

  /// Makes the pass along an axis, and those after it.
  template <int Along, int Before>
  PC_FN static void pass(const Block& block) {
    constexpr Dims runs = Config.runs(Along);
    constexpr Dims size = Config.run_size(Along);
    constexpr int threads = plan.block_size();
    PC_NO_UNROLL
    for (u32 number = threadIdx.x; number < volume(runs); number += threads) {
      Dims local = unravel(number, runs);
      bool active = true;
      PC_UNROLL
      for (int axis = batch; axis < axes; ++axis) {
        local[axis] *= size[axis];
        active &= local[axis] < (axis < Along ? block.inputs : block.outputs).count[axis];
      }
      if (active) take_run<Along, Before>(block, local);
    }
    if constexpr (Along != Config.last_pass()) {
      __syncthreads();
      pass<Config.after(Along), Along>(block);
    }
  }

  PC_FN static Region inputs_of(const Region& outputs) {
    constexpr Dims in = plan.in;
    constexpr Dims reach = plan.reach;
    const Dims start = first_tap<Config.window>(outputs.origin);
    Region inputs = outputs;
    PC_UNROLL
    for (int axis = depth; axis <= width; ++axis) {
      const bool whole = reach[axis] >= in[axis];
      inputs.origin[axis] = whole ? 0 : greater(start[axis], 0);
      inputs.count[axis] =
          whole ? in[axis] : lesser(start[axis] + reach[axis], in[axis]) - inputs.origin[axis];
    }
    return inputs;
  }

 public:
  PC_FN static void run(const Tensors& tensors) {
    const Region outputs = block_outputs<plan>();
    const Block block{inputs_of(outputs), outputs,
                      In(tensors.in[0], first_tap<Config.window>(outputs.origin)),
                      Out(tensors, outputs)};
    In::wait();
    pass<width, channel>(block);
    block.out.flush(outputs);
  }
};

}  // namespace poolcheck::kernels::window
