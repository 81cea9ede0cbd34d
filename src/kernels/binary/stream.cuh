#pragma once

// A thread computes a few aligned vectors of outputs, in the order of the output's memory.

#include "kernels/binary/bytes.cuh"
#include "kernels/binary/shortcuts.cuh"
#include "kernels/binary/stream.hpp"
#include "kernels/common/vec.cuh"

namespace poolcheck::kernels::binary {

template <class T, StreamConfig Config>
class Stream {
  static constexpr auto op = static_cast<Op>(Config.op);
  static constexpr int lanes = Config.lanes;
  static constexpr int repeat = Config.repeat;
  static constexpr u32 period = Config.period;
  static constexpr bool by_rows = Config.constant[0] + Config.constant[1] != 0;
  using Offset = Either<Config.long_offsets != 0, u64, u32>;
  using Out = Result<op, T>;
  using Operand = Vec<T, lanes>;

  template <int Input>
  PC_FN static Offset offset_of(Offset output) {
    constexpr StreamConfig config = Config;
    if constexpr (config.access[Input] == dense) return output;
    Offset offset = 0;
    PC_UNROLL
    for (int axis = 0; axis < config.rank - 1; ++axis) {
      offset += output % config.size[axis] * config.stride[Input][axis];
      output /= config.size[axis];
    }
    return offset + output * config.stride[Input][config.rank - 1];
  }

  PC_FN static T element(const T* from) { return load_vec<reused_space, 1>(from).get(0); }

  /// Whether the input has one element for each row of the output, and a vector may span two rows.
  template <int Input>
  static constexpr bool is_column =
      Config.access[Input] == two_rows && Config.stride[Input][0] == 0;

  /// How many of the vector's outputs lie in the row of its first, or more than all.
  PC_FN static u32 in_first_row(Offset output) {
    constexpr u32 length = Config.size[0];
    return Config.rank == 1 ? lanes : length - output % greater(length, 1U);
  }

  /// Of a column it gets only the two rows' elements, which `spread` then lays out.
  /// The vector is `periods` past the output `output`.
  template <int Input>
  PC_FN static Operand fetch(const Tensors& tensors, Offset output, int periods) {
    constexpr int access = Config.access[Input];
    constexpr int step = Config.stride[Input][0];
    const T* data = static_cast<const T*>(tensors.in[Input]);
    if constexpr (by_rows && access != dense) {
      constexpr i64 down = i64{period / Config.size[0]} * Config.stride[Input][1];
      data += periods * down;
    } else {
      output += periods * period;
    }
    const T* first = data + offset_of<Input>(output);
    Operand operand{};
    if constexpr (access == dense || access == vector) {
      constexpr Space space = access == dense && Config.reread == 0 ? global_space : reused_space;
      operand.template load<space>(first);
    } else if constexpr (access == repeated) {
      operand = Operand::filled(element(first));
    } else {
      const T* last = data + offset_of<Input>(output + lanes - 1);
      if constexpr (is_column<Input>) {
        operand.set(0, element(first));
        operand.set(lanes - 1, element(last));
      } else {
        PC_UNROLL
        for (u32 i = 0; i < lanes; ++i) {
          const T* in_rows =
              (i < in_first_row(output) ? first : last - i64{lanes - 1} * step) + i64{i} * step;
          operand.set(i,
                      element(access == two_rows ? in_rows : data + offset_of<Input>(output + i)));
        }
      }
    }
    return operand;
  }

  template <int Input>
  PC_FN static Operand spread(Operand operand, Offset output) {
    if constexpr (is_column<Input>) {
      constexpr int size = sizeof(T);
      const auto count = static_cast<int>(lesser<u32>(in_first_row(output), lanes));
      const Operand second = Operand::filled(operand.get(lanes - 1));
      operand = Operand::filled(operand.get(0));
      PC_UNROLL
      for (int i = 0; i < Operand::word_count; ++i) {
        const u32 of_second = size >= 4
                                  ? (4 * i / size < count ? 0 : ~0U)
                                  : __funnelshift_lc(0, ~0U, greater(8 * size * count - 32 * i, 0));
        operand.words[i] = (operand.words[i] & ~of_second) | (second.words[i] & of_second);
      }
    }
    return operand;
  }

  /// The full formula is long and seldom runs, so one copy of it serves every lane in turn.
  PC_FN static void exactly(float (&values)[lanes], const Operand& a, const Operand& b,
                            const Scalar& scalar) {
    float others[lanes];
    PC_UNROLL
    for (int i = 0; i < lanes; ++i) values[i] = widen(a.get(i)), others[i] = widen(b.get(i));
    PC_NO_UNROLL
    for (int turn = 0; turn < lanes; ++turn) {
      const float value = apply<op>(values[0], others[0], scalar);
      // Registers cannot be indexed, so they move along.
      PC_UNROLL
      for (int i = 1; i < lanes; ++i) values[i - 1] = values[i], others[i - 1] = others[i];
      values[lanes - 1] = value;
    }
  }

  PC_FN static Vec<Out, lanes> compute(const Operand& a, const Operand& b, const Scalar& scalar) {
    using Results = Vec<Out, lanes>;
    constexpr bool logic = same<T, bool> && (op == Op::logical_and || op == Op::logical_or);
    if constexpr (is_bitwise(op) || logic) {
      constexpr Op bitwise = !logic ? op : op == Op::logical_and ? Op::bitwise_and : Op::bitwise_or;
      Results results;
      PC_UNROLL
      for (int i = 0; i < results.word_count; ++i) {
        results.words[i] = on_bits<bitwise>(a.words[i], b.words[i]);
      }
      return results;
    } else if constexpr (works_on_bytes<op, T>) {
      Results results;
      PC_UNROLL
      for (int i = 0; i < results.word_count; ++i) {
        results.words[i] = on_bytes<op, T>(a.words[i], b.words[i]);
      }
      return results;
    } else if constexpr (has_integer_shortcut<op, T>) {
      i32 values[lanes];
      PC_UNROLL
      for (int i = 0; i < lanes; ++i) values[i] = short_division<op>(a.get(i), b.get(i));
      return Results::narrowed(values);
    } else if constexpr (has_shortcut<op, T>) {
      float values[lanes];
      bool held = true;
      PC_UNROLL
      for (int i = 0; i < lanes; ++i) {
        const Attempt tried = attempt<op, T>(widen(a.get(i)), widen(b.get(i)), scalar);
        values[i] = tried.value;
        held &= tried.held;
      }
      if (!held) exactly(values, a, b, scalar);
      return Results::narrowed(values);
    } else {
      decltype(apply<op>(Wide<T>{}, Wide<T>{}, scalar)) values[lanes];
      PC_UNROLL
      for (int i = 0; i < lanes; ++i)
        values[i] = apply<op>(widen(a.get(i)), widen(b.get(i)), scalar);
      return Results::narrowed(values);
    }
  }

  PC_FN static void compute_one(const Tensors& tensors, Offset output, const Scalar& scalar) {
    const Wide<T> a = widen(element(static_cast<const T*>(tensors.in[0]) + offset_of<0>(output)));
    const Wide<T> b = widen(element(static_cast<const T*>(tensors.in[1]) + offset_of<1>(output)));
    Vec<Out, 1> result{};
    result.set(0, narrow<Out>(apply<op>(a, b, scalar)));
    result.template store<global_space>(static_cast<Out*>(tensors.out[0]) + output);
  }

  /// `Count` of a thread's vectors, from the output `first`, as far as they start before `end`.
  template <int Count>
  PC_FN static void compute_vectors(const Tensors& tensors, Offset first, Offset end,
                                    const Scalar& scalar) {
    Operand a[Count]{};
    Operand b[Count]{};
    PC_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (i > 0 && first + i * period >= end) continue;
      if (i == 0 || Config.constant[0] == 0) a[i] = fetch<0>(tensors, first, i);
      if (i == 0 || Config.constant[1] == 0) b[i] = fetch<1>(tensors, first, i);
    }
    PC_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (i > 0 && first + i * period >= end) return;
      // Vectors that are whole rows apart meet a row's end at the same lane.
      const Offset place = by_rows ? first : first + i * period;
      compute(spread<0>(a[Config.constant[0] != 0 ? 0 : i], place),
              spread<1>(b[Config.constant[1] != 0 ? 0 : i], place), scalar)
          .template store<global_space>(static_cast<Out*>(tensors.out[0]) + first + i * period);
    }
  }

 public:
  PC_FN static void run(const Tensors& tensors, const StreamArgument& argument) {
    constexpr u32 across = period / lanes;
    const auto outputs = static_cast<Offset>(argument.outputs);
    const Offset in_vectors = outputs / lanes * lanes;
    const Offset thread = Offset{blockIdx.x} * Config.threads + threadIdx.x;
    const Offset first = across == Config.threads
                             ? Offset{blockIdx.x} * (repeat * period) + threadIdx.x * lanes
                             : thread / across * (repeat * period) + thread % across * lanes;
    constexpr u32 matrix = greater(Config.matrix, 1);
    if (Config.matrix != 0 && first % matrix + (repeat - 1) * period + lanes > matrix) {
      PC_NO_UNROLL
      for (Offset at = first; at < lesser(first + repeat * period, in_vectors); at += period) {
        compute_vectors<1>(tensors, at, in_vectors, argument.scalar);
      }
    } else if (first < in_vectors) {
      compute_vectors<repeat>(tensors, first, in_vectors, argument.scalar);
    }
    if constexpr (Config.tail != 0) {
      if (blockIdx.x == 0 && threadIdx.x < outputs - in_vectors) {
        compute_one(tensors, in_vectors + threadIdx.x, argument.scalar);
      }
    }
  }
};

}  // namespace poolcheck::kernels::binary
