#include "kernels/binary/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/binary/stream.hpp"

namespace poolcheck::kernels::binary {
namespace {

constexpr i64 largest_int = std::numeric_limits<int>::max();

Access access_of(const General& op, int input, int lanes) {
  const i64* stride = op.stride[input];
  bool as_output = true;
  bool aligned_rows = op.rank == 1 || op.size[0] % lanes == 0;
  if (stride[0] == 0 && aligned_rows) return repeated;
  for (i64 axis = 0, step = 1; axis < op.rank; step *= op.size[axis++]) {
    as_output = as_output && stride[axis] == step;
    aligned_rows = aligned_rows && (axis == 0 || stride[axis] % lanes == 0);
  }
  if (as_output) return dense;
  if (stride[0] == 1 && aligned_rows) return vector;
  return op.size[0] >= lanes ? two_rows : gathered;
}

/// Copies the axes, unless a size or a stride does not fit. What the kernel will not look at stays
/// 0, so that more problems share a compiled kernel.
bool set_axes(StreamConfig& config, const General& op) {
  i64 furthest = op.outputs;
  config.rank = op.rank;
  for (int input = 0; input < 2; ++input) {
    if (config.access[input] == dense) continue;
    i64 last = 0;
    for (int axis = 0; axis < op.rank; ++axis) {
      const i64 stride = op.stride[input][axis];
      const i64 size = axis + 1 < op.rank ? op.size[axis] : 0;
      if (stride < 0 || std::max(stride, size) > largest_int) return false;
      config.size[axis] = static_cast<int>(size);
      config.stride[input][axis] = static_cast<int>(stride);
      last += stride * (op.size[axis] - 1);
    }
    furthest = std::max(furthest, last);
  }
  config.long_offsets = furthest > largest_int;
  return true;
}

/// Where no input is as large as a boolean output, stores are the limit, and so set the width.
int choose_lanes(const Element& element, const General& op) {
  const int widest = element.per_vector();
  const bool outer = access_of(op, 0, widest) != dense && access_of(op, 1, widest) != dense;
  return outer && gives_bool(op.op) && op.size[0] >= 64 ? std::max(widest, std::min(2 * widest, 8))
                                                        : widest;
}

/// Sets `threads`, `repeat` and `reread`.
void choose_block(StreamConfig& config, const Element& element, const General& op,
                  const Target& target) {
  const int dense_inputs = (config.access[0] == dense) + (config.access[1] == dense);
  const bool gathers = std::max(config.access[0], config.access[1]) > repeated;
  const i64 per_multiprocessor = op.outputs / config.lanes / target.multiprocessors;
  const bool narrows = gives_bool(op.op) && element.bytes > 1;
  const i64 output_bytes = op.outputs * (narrows ? 1 : element.bytes);
  // Evicting inputs early pays if the output can then stay in L2, or is a small part of the
  // traffic.
  config.reread = 3 * output_bytes > 2 * target.l2_bytes && !(narrows && dense_inputs == 2);
  config.repeat = 1;
  config.threads = 256;

  if (op.op <= Op::remainder) {
    const bool long_op = element.real() && op.op != Op::div && op.op != Op::lerp;
    if (long_op && dense_inputs == 2) config.threads = 128;
    // Long arithmetic with few loads beside it needs more of them in flight.
    const bool float_power = op.op == Op::pow && !element.half();
    const bool few_loads = dense_inputs == 0 || (dense_inputs == 1 && (gathers || float_power));
    if (long_op && op.op != Op::remainder && few_loads && per_multiprocessor >= 2048) {
      config.repeat = float_power && dense_inputs == 1 ? 3 : 2;
      config.threads = 128;
    }
    return;
  }
  // Sums and products of bytes are taken one at a time, which is slow enough to matter.
  if (element.bytes == 1 && op.op < Op::maximum) return;
  if (dense_inputs == 2 && !narrows && per_multiprocessor >= 1100 && per_multiprocessor <= 4400) {
    // Every load of such a call can be in flight at once.
    config.repeat = 4;
    config.threads = 128;
    config.reread = element.bytes > 1 || element.code == kDLBool || is_bitwise(op.op);
  } else if (dense_inputs == 2 && per_multiprocessor > 4400) {
    config.threads = 512;
  } else if (dense_inputs == 1 && !gathers && !narrows && per_multiprocessor >= 8192) {
    config.threads = 512;
    if (config.reread == 0) config.repeat = 2;
  }
}

/// An input that is the same in every row is fetched once for several vectors, if they are whole
/// rows apart. That pays if it is slow to fetch, or if there is little else to fetch.
void share_rows(StreamConfig& config, const General& op, const Target& target) {
  constexpr i64 longest_period = 1 << 24;
  if (op.rank < 2) return;
  const bool outer = config.access[0] != dense && config.access[1] != dense;
  // A warp's vectors lie side by side.
  const i64 period = round_up<i64>(i64{32} * config.lanes, std::lcm(op.size[0], config.lanes));
  if (period > longest_period) return;
  const i64 rows = period / op.size[0];
  int constant[2];
  for (int input = 0; input < 2; ++input) {
    constant[input] = op.stride[input][1] == 0 && (outer || config.access[input] >= two_rows);
  }
  // A dense input needs more loads in flight, and so more threads.
  const i64 threads = i64{target.multiprocessors} * (outer ? 512 : 2048);
  auto repeat =
      static_cast<int>(std::clamp<i64>(op.outputs / config.lanes / threads, 1, outer ? 8 : 4));
  // Threads whose vectors lie in two matrices fetch everything for each, so they must be few.
  const auto spans_matrices = [&] { return op.rank > 2 && op.size[1] % (rows * repeat) != 0; };
  if (spans_matrices()) {
    const i64 periods = op.size[1] / rows;
    repeat = std::clamp(static_cast<int>(std::sqrt(static_cast<double>(periods))), 1, repeat);
  }
  repeat = target.knob("repeat", repeat);
  const i64 matrix = spans_matrices() ? op.size[0] * op.size[1] : 0;
  if (constant[0] + constant[1] == 0 || repeat < 2 || repeat * period > op.outputs ||
      matrix > largest_int) {
    return;
  }
  std::ranges::copy(constant, config.constant);
  config.repeat = repeat;
  config.period = static_cast<int>(period);
  config.matrix = static_cast<int>(matrix);
}

}  // namespace

std::optional<Launch> plan(const Element& element, const General& op, const Target& target) {
  if (op.rank > most_stream_axes) return {};
  const int lanes = std::min(target.knob("lanes", choose_lanes(element, op)),
                             gives_bool(op.op) ? 16 : element.per_vector());
  StreamConfig config{.op = static_cast<int>(op.op),
                      .lanes = lanes,
                      .tail = op.outputs % lanes != 0,
                      .access = {access_of(op, 0, lanes), access_of(op, 1, lanes)}};
  if (!set_axes(config, op)) return {};
  const Access worst = static_cast<Access>(std::max(config.access[0], config.access[1]));
  const i64 vectors = op.outputs / lanes;
  choose_block(config, element, op, target);
  config.repeat = target.knob("repeat", config.repeat);
  config.threads = target.knob("threads", config.threads);
  config.reread = target.knob("reread", config.reread);
  config.period = config.threads * lanes;
  share_rows(config, op, target);

  const i64 across = config.period / lanes;
  const i64 threads = ceil_div(vectors, config.repeat * across) * across;
  const i64 blocks = std::max<i64>(ceil_div<i64>(threads, config.threads), 1);
  if (blocks > largest_int) return {};
  Launch launch{.path = worst == dense      ? "tuned:stream"
                        : worst <= repeated ? "tuned:stream-broadcast"
                                            : "tuned:stream-gather",
                .headers = {"kernels/binary/stream.cuh"},
                .statement = fmt::format("binary::Stream<{}, {}>::run(tensors, argument);",
                                         element.name, spell("binary::StreamConfig", config)),
                .blocks = blocks,
                .threads = config.threads};
  launch.set_argument("binary::StreamArgument", StreamArgument{op.outputs, op.scalar});
  return launch;
}

}  // namespace poolcheck::kernels::binary
