#pragma once

#include "kernels/common/tiling.hpp"

namespace poolcheck::kernels {

/// The constants of the team kernel. A team's tile is one place in a few batch items, with the
/// channels of one load. Its threads, and a block's across the channels, are powers of two.
struct TeamConfig {
  Tiling tiling;
  Dims steps;      ///< The loads of one thread for one output, along depth, height and width.
  int run_length;  ///< How many of them are in flight together.
  int parts;       ///< The blocks of a cluster, which share out those loads. Each is one crew.
  int columns;     ///< A team's threads along the width. The rest of it lies along the height.
  int reduction;
  int paired;   ///< Whether maxima of halves are taken two at a time.
  int ragged;   ///< Whether a load can reach past either end of a row of taps.
  int divisor;  ///< Of every average, or 0 if they differ.

  /// A team and those beside it across the channels: these threads are neighbours.
  [[nodiscard]] PC_FN constexpr int crew() const { return tiling.team * tiling.threads[channel]; }
  /// Crews of several warps meet in shared memory, with this room for each partial result.
  static constexpr int slot_bytes = 16;
};

}  // namespace poolcheck::kernels
