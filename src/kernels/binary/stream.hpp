#pragma once

#include "kernels/binary/ops.hpp"

namespace poolcheck::kernels::binary {

/// How a thread gets an input's elements for one vector of outputs.
enum Access : u8 {
  dense,     ///< One load, at the outputs' own offset.
  vector,    ///< One load, from a row that other rows of the output may share.
  repeated,  ///< One element serves them all.
  two_rows,  ///< They lie in at most two rows, of any alignment and stride.
  gathered,  ///< Each is found by itself.
};

inline constexpr int most_stream_axes = 6;

/// The constants of the stream kernel. Axes are as in General.
struct StreamConfig {
  int op;
  int lanes;   ///< Outputs in a vector.
  int repeat;  ///< Vectors of a thread.
  int threads;
  int period;  ///< The outputs from one of a thread's vectors to its next.
  int reread;  ///< Whether inputs that are read once have the usual cache policy all the same.
  int long_offsets;
  int tail;  ///< Whether outputs are left after the last whole vector.
  int access[2];
  int constant[2];  ///< Whether all of a thread's vectors have the same elements of an input.
  /// If an input is constant, a thread's vectors are whole rows apart in one matrix. If `matrix` is
  /// not 0, a matrix has that many outputs, and the threads that span two take a slower way.
  int matrix;
  int rank;
  int size[most_stream_axes];  ///< But for the slowest axis.
  int stride[2][most_stream_axes];
};

struct StreamArgument {
  i64 outputs;
  Scalar scalar;
};

}  // namespace poolcheck::kernels::binary
