#pragma once

// A tiled kernel's input and output, each either in place or staged through shared memory.

#include "kernels/common/tiling.hpp"
#include "kernels/common/vec.cuh"

namespace poolcheck::kernels {

PC_FN Dims unravel(u32 index, const Dims& size) {
  Dims at;
  PC_UNROLL
  for (int axis = channel; axis > batch; --axis) {
    at[axis] = static_cast<int>(index % size[axis]);
    index /= size[axis];
  }
  at[batch] = size[batch] == 1 ? 0 : static_cast<int>(index);
  return at;
}

PC_FN Dims operator+(Dims a, const Dims& b) {
  PC_UNROLL
  for (int axis = batch; axis < axes; ++axis) a[axis] += b[axis];
  return a;
}

PC_FN int dot(const Dims& at, const Dims& stride) {
  int sum = 0;
  PC_UNROLL
  for (int axis = batch; axis < axes; ++axis) sum += at[axis] * stride[axis];
  return sum;
}

/// Only the batch axis needs 64 bits.
PC_FN i64 offset_of(Dims at, const Dims& size) {
  const Dims stride = dense_strides(size);
  const i64 item = static_cast<i64>(u64{static_cast<u32>(at[batch])} * stride[batch]);
  at[batch] = 0;
  return item + static_cast<u32>(dot(at, stride));
}

/// A block's part of a tensor.
struct Region {
  Dims origin;
  Dims count;
};

/// The outputs of this block, or of this cluster of blocks.
template <Tiling Plan, int Cluster = 1>
PC_FN Region block_outputs() {
  constexpr Dims blocks = Plan.blocks();
  constexpr Dims share = Plan.share();
  constexpr Dims out = Plan.out;
  Region region{unravel(blockIdx.x / Cluster, blocks), share};
  PC_UNROLL
  for (int axis = batch; axis < axes; ++axis) {
    region.origin[axis] *= share[axis];
    if (out[axis] % share[axis] != 0) {
      region.count[axis] = lesser(share[axis], out[axis] - region.origin[axis]);
    }
  }
  return region;
}

/// The first output of one of a block's threads, counted from the block's.
struct Seat {
  Dims local;
  bool active;  ///< Whether the output has that place.
};

/// Neighbouring threads are `Step` outputs apart.
template <Tiling Plan, Dims Step>
PC_FN Seat thread_outputs(u32 thread, const Region& outputs) {
  constexpr Dims threads = Plan.threads;
  constexpr Dims step = Step;
  constexpr Dims share = Plan.share();
  constexpr Dims out = Plan.out;
  constexpr bool spare_threads = volume(threads) * Plan.team < Plan.block_size();
  Seat seat{unravel(thread, threads), !spare_threads || thread < volume(threads)};
  PC_UNROLL
  for (int axis = batch; axis < axes; ++axis) {
    seat.local[axis] *= step[axis];
    if (out[axis] % share[axis] != 0) seat.active &= seat.local[axis] < outputs.count[axis];
  }
  return seat;
}

/// Where a span starts, in the tensor and in shared memory. Both count from the aligned place
/// `phase` elements before the region's origin.
struct Span {
  int there;
  int here;
  bool wanted;  ///< A region at the tensor's edge has fewer spans than its box.
};

template <Box Layout>
PC_FN Span find_span(u32 number, const Region& region, int phase) {
  constexpr Box box = Layout;
  constexpr Dims stride = dense_strides(box.size);
  Span span{phase, phase, box.spans == 1 || number < box.spans};
  PC_UNROLL
  for (int axis = box.cut - 1; axis >= batch; --axis) {
    const auto at = static_cast<int>(number % box.extent[axis]);
    number /= box.extent[axis];
    span.wanted = span.wanted && at < region.count[axis];
    span.there += at * stride[axis];
    span.here += at * box.pitch[axis];
  }
  return span;
}

/// One aligned vector of a box.
template <class T>
struct Covered {
  T* address;  ///< In the tensor.
  int there;   ///< Its two offsets, as in Span.
  int here;
  bool touched;  ///< Whether any of its elements are the region's,
  bool whole;    ///< and whether all are.
};

/// Shares out among the block the aligned vectors that cover a region, and gives each to `move`.
/// `start` is the place in the tensor that spans count from.
template <Box Layout, int Threads, class T, class Move>
PC_FN void each_vector(T* start, const Region& region, int phase, const Move& move) {
  constexpr Box box = Layout;
  constexpr int step = dense_strides(box.size)[box.cut];
  const int length = region.count[box.cut] * step;
  // Spans that keep most threads busy are taken in turn. Then each copy only adds constants.
  if constexpr (box.spans == 1 || 2 * box.copies > 3 * Threads) {
    const int own = static_cast<int>(threadIdx.x) * box.vector;
    PC_UNROLL
    for (int number = 0; number < box.spans; ++number) {
      const Span span = find_span<Layout>(number, region, phase);
      const int along = own - (span.there & (box.vector - 1));
      T* address = settled(start + (span.there + along));
      const int left = settled(span.wanted ? length - along : 0);
      PC_UNROLL
      for (int at = 0; at < box.copies * box.vector; at += Threads * box.vector) {
        move(Covered<T>{address + at, span.there + along + at, span.here + along + at, at < left,
                        at + box.vector <= left && (at > 0 || along >= 0)});
      }
    }
  } else {
    PC_UNROLL
    for (int first = 0; first < box.spans * box.copies; first += Threads) {
      // With a sign, so that the compiler may fold `first` into each address.
      const int i = first + static_cast<int>(threadIdx.x);
      const int number = static_cast<u32>(i) / box.copies;
      const Span span = find_span<Layout>(number, region, phase);
      const int along = (i - number * box.copies) * box.vector - (span.there & (box.vector - 1));
      move(Covered<T>{start + (span.there + along), span.there + along, span.here + along,
                      span.wanted && along < length,
                      span.wanted && along >= 0 && along + box.vector <= length});
    }
  }
}

template <class T>
PC_FN void copy_elements(T* to, const T* from, int count) {
  PC_NO_UNROLL
  for (int i = 0; i < count; ++i)
    load_vec<reused_space, 1>(from + i).template store<shared_space>(to + i);
}

template <class T, Tiling Plan>
struct Input {
  static constexpr Space space = Plan.stage_in != 0 ? shared_space
                                 : Plan.reread != 0 ? reused_space
                                                    : global_space;

  /// Points to the element at `origin`. From there on, elements are `pitch()` apart.
  const T* data;
  Dims origin;

  PC_FN static constexpr Dims pitch() {
    constexpr Dims pitch =
        space == shared_space ? Plan.in_box(sizeof(T)).pitch : dense_strides(Plan.in);
    return pitch;
  }

  /// The block reads at most `Plan.reach` cells from `start`, which may lie in the padding. The
  /// whole block calls this, and then `wait`.
  PC_FN Input(const void* tensor, const Dims& start) {
    constexpr Dims in = Plan.in;
    constexpr Dims reach = Plan.reach;
    // Axes that the box covers are taken whole, so that spans run through them.
    Region region{{}, in};
    PC_UNROLL
    for (int axis = batch; axis < axes; ++axis) {
      if (space == shared_space ? reach[axis] >= in[axis] : axis != batch) continue;
      const bool slides = axis != batch && axis != channel;
      region.origin[axis] = slides ? greater(start[axis], 0) : start[axis];
      region.count[axis] = !slides && in[axis] % reach[axis] == 0
                               ? reach[axis]
                               : lesser(start[axis] + reach[axis], in[axis]) - region.origin[axis];
    }
    origin = region.origin;
    const i64 offset = offset_of(origin, in);
    data = static_cast<const T*>(tensor) + offset;
    if constexpr (space == shared_space) {
      constexpr Box box = Plan.in_box(sizeof(T));
      constexpr i64 total = i64{in[batch]} * dense_strides(in)[batch];
      const auto phase = static_cast<int>(offset & (box.vector - 1));
      const T* from = settled(data - phase);
      T* to = reinterpret_cast<T*>(shared_memory());
      // No copy may pass the tensor's end.
      constexpr int rest = total % box.vector;
      const auto whole = static_cast<int>(lesser<i64>(total - rest - (offset - phase), 1 << 30));
      each_vector<box, Plan.block_size()>(from, region, phase, [&](const Covered<const T>& vector) {
        const bool is_last = rest != 0 && vector.there >= whole;
        start_copy(to + vector.here, vector.address, vector.touched && !is_last);
        if (vector.touched && is_last) copy_elements(to + vector.here, vector.address, rest);
      });
      data = to + phase;
    }
  }

  /// Points to a cell, or to where it would be.
  [[nodiscard]] PC_FN const T* at(Dims cell) const {
    PC_UNROLL
    for (int axis = batch; axis < axes; ++axis) cell[axis] -= origin[axis];
    const T* pointer = data + dot(cell, pitch());
    // Or each load that padding guards would work out the whole address again.
    return space == shared_space ? pointer : settled(pointer);
  }

  PC_FN static void wait() {
    if constexpr (space == shared_space) {
      finish_copies();
      __syncthreads();
    }
  }
};

/// Values of type T, or int64 indices, which shared memory holds as `Held`.
template <class T, Tiling Plan, int SharedAt, class Held = T>
class Output {
 public:
  static constexpr bool staged = Plan.stage_out != 0;
  /// Elements in one store.
  static constexpr int width = lesser(Plan.store, 16 / static_cast<int>(sizeof(T)));

  PC_FN static constexpr Dims pitch() {
    constexpr Dims pitch = staged ? Plan.out_box(sizeof(T)).pitch : dense_strides(Plan.out);
    return pitch;
  }

  PC_FN Output(void* tensor, const Region& region) {
    constexpr Dims out = Plan.out;
    const i64 offset = offset_of(region.origin, out);
    data_ = settled(static_cast<T*>(tensor) + offset);
    phase_ = static_cast<int>(offset & (16 / sizeof(T) - 1));
  }

  /// `offset` counts from the region's origin, by `pitch()`.
  PC_FN void put(int offset, const Vec<Held, width>& vec) const {
    if constexpr (staged) {
      vec.template store<shared_space>(held() + phase_ + offset);
    } else {
      converted(vec).template store<global_space>(data_ + offset);
    }
  }

  /// The whole block calls this, after a barrier if `staged`.
  PC_FN void flush(const Region& region) const {
    if constexpr (staged) {
      constexpr Box box = Plan.out_box(sizeof(T));
      each_vector<box, Plan.block_size()>(data_ - phase_, region, phase_,
                                          [&](const Covered<T>& vector) {
                                            if (vector.whole)
                                              move<box.vector>(vector.address, vector.here);
                                          });
      if constexpr (ragged(box)) flush_ends(region);
    }
  }

 private:
  PC_FN static Held* held() { return reinterpret_cast<Held*>(shared_memory() + SharedAt); }

  /// Whether a span can start or end within a vector.
  PC_FN static constexpr bool ragged(const Box& box) {
    const int step = dense_strides(box.size)[box.cut];
    return box.extent[box.cut] * step % box.vector != 0 ||
           i64{box.size[box.cut]} * step % box.vector != 0;
  }

  /// Stores the part-vectors at both ends of each span, an element a thread.
  PC_FN void flush_ends(const Region& region) const {
    constexpr Box box = Plan.out_box(sizeof(T));
    constexpr Dims stride = dense_strides(box.size);
    constexpr int threads = Plan.block_size();
    const int length = region.count[box.cut] * stride[box.cut];
    PC_NO_UNROLL
    for (u32 i = threadIdx.x; i < box.spans * 2 * box.vector; i += threads) {
      const Span span = find_span<box>(i / (2 * box.vector), region, phase_);
      const auto slot = static_cast<int>(i % (2 * box.vector));
      const int head = lesser(-span.there & (box.vector - 1), length);
      const int tail = head + ((length - head) & -box.vector);
      const int at = slot < box.vector ? slot : tail + slot - box.vector;
      if (span.wanted && at < (slot < box.vector ? head : length)) {
        move<1>(data_ + (span.there + at - phase_), span.here + at);
      }
    }
  }

  template <int N>
  PC_FN void move(T* to, int here) const {
    converted(load_vec<shared_space, N>(held() + here)).template store<global_space>(to);
  }

  template <int N>
  PC_FN static Vec<T, N> converted(const Vec<Held, N>& vec) {
    if constexpr (same<T, Held>) {
      return vec;
    } else {
      Vec<T, N> wide;
      PC_UNROLL
      for (int i = 0; i < N; ++i) wide.set(i, vec.get(i));
      return wide;
    }
  }

  T* data_;
  int phase_;
};

}  // namespace poolcheck::kernels
