#pragma once

// The method of van Herk, and of Gil and Werman, in registers. Windows that have a cell in common
// form a group. Each is a suffix of the group's first window, followed by a prefix of the cells
// after that window. So an output takes about three operations, however long its window is.
// Nothing is subtracted, and cells are combined in their order: infinities, NaN and ties come out
// as they do when each window is reduced by itself.

#include "kernels/common/portable.hpp"

namespace poolcheck::kernels::window {

/// Partial results that lie side by side and are treated alike.
template <class Partial, int Count>
struct Bundle {
  Partial of[Count];

  PC_FN void append(const Bundle& later) {
    PC_UNROLL
    for (int i = 0; i < Count; ++i) of[i].append(later.of[i]);
  }

  [[nodiscard]] PC_FN Bundle moved(u32 by) const {
    Bundle bundle;
    PC_UNROLL
    for (int i = 0; i < Count; ++i) bundle.of[i] = of[i].moved(by);
    return bundle;
  }
};

/// `Length` neighbouring windows along one axis. `Cell` has `append`.
template <class Cell, int Length, int Taps, int Stride, int Dilation>
class Run {
  static constexpr int span = (Taps - 1) * Dilation + 1;
  static constexpr int group = Dilation == 1 ? ceil_div(Taps, Stride) : 1;
  static constexpr int cell_count = (Length - 1) * Stride + span;

  /// The group of windows from `First`.
  template <int First, class Fetch>
  PC_FN static void reduce_from(Cell (&results)[Length], Cell (&cells)[cell_count], Fetch& fetch) {
    constexpr int last = lesser(First + group, Length) - 1;
    constexpr int begin = First * Stride;
    constexpr int common = last * Stride;  // All the windows have the cells from here to `end`.
    constexpr int end = begin + span;
    constexpr int fetched = First == 0 ? 0 : end - Stride;

    PC_UNROLL
    for (int i = lesser(fetched, common); i < end; ++i) {
      if (i >= fetched) cells[i] = fetch(i);
      if (i == common) results[last] = cells[i];
      if (i > common && (i - common) % Dilation == 0) results[last].append(cells[i]);
    }
    Cell suffix = results[last];
    PC_UNROLL
    for (int i = common - 1; i >= begin; --i) {
      const Cell later = suffix;
      suffix = cells[i];
      suffix.append(later);
      if (i % Stride == 0) results[i / Stride] = suffix;
    }
    Cell prefix{};
    PC_UNROLL
    for (int i = end; i < common + span; ++i) {
      cells[i] = fetch(i);
      if (i == end) prefix = cells[i];
      if (i > end) prefix.append(cells[i]);
      if ((i + 1 - span) % Stride == 0) results[(i + 1 - span) / Stride].append(prefix);
    }
    if constexpr (last + 1 < Length) reduce_from<last + 1>(results, cells, fetch);
  }

 public:
  /// `fetch(i)` gives the cell `i` past the first window's first. It is asked for each cell once,
  /// in order.
  template <class Fetch>
  PC_FN static void reduce(Cell (&results)[Length], Fetch fetch) {
    Cell cells[cell_count];
    reduce_from<0>(results, cells, fetch);
  }
};

}  // namespace poolcheck::kernels::window
