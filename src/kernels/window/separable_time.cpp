#include "kernels/window/separable_time.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/planning.hpp"

namespace poolcheck::kernels::window {
namespace {

// The weights were fitted to the times of plans for sampled calls on an H100.

// In instructions.
constexpr double per_thread = 29;
constexpr double per_run = 36;
constexpr double per_load = 4.7;
constexpr double per_edge_test = 2.6;
constexpr double per_append = 1.1;
constexpr double per_store = 1.2;
constexpr double per_finish = 1.7;
constexpr double per_copy_in = 15;
constexpr double per_copy_out[] = {15, 43};  // Of a box that is one span, and of several.
constexpr double per_span_end = 61;

// In cycles.
constexpr double per_issue = 0.2;
constexpr double per_block = 610;
constexpr double per_serial_instruction = 2.2;
constexpr double per_unstaged_turn = 395;

// In bytes of DRAM traffic.
constexpr double per_byte_read_again = 0.09;
constexpr double per_byte_short_of_a_line = 0.2;
constexpr double per_ragged_span = 45;
constexpr double per_ragged_row = 39;
constexpr double per_unstaged_store = 1.1;
constexpr double bytes_per_cycle = 16;  // For each multiprocessor.

// In registers.
constexpr double base_registers = 24;
constexpr double per_live_word = 0.76;

/// The first blocks start together and the last end together, which adds this much of a wave.
constexpr double ramp = 0.7;

/// What one block does.
class BlockWork {
 public:
  BlockWork(const SeparableConfig& config, int bytes)
      : config_(config), tiling_(config.tiling), planar_(tiling_.in[channel] == 1) {
    spread(tiling_.workers, per_thread);
    read(bytes);
    for (int axis = width; axis != batch; axis = config.after(axis)) {
      pass(axis);
    }
    write(bytes);
    if (config.label_bytes != 0) write(8);
  }

  double issued = 0;          ///< The instructions of all its warps.
  double cycles = per_block;  ///< From its start to its end.
  double bytes_read = 0;
  double bytes_wasted = 0;  ///< On accesses that are narrow, or end within a sector.
  double registers = 0;

 private:
  /// The block's threads take `jobs` in turns.
  void spread(int jobs, double instructions) {
    issued += ceil_div(jobs, 32) * instructions;
    cycles += ceil_div(jobs, tiling_.workers) * instructions * per_serial_instruction;
  }

  /// The cells of a run that are tested against the input's edges.
  [[nodiscard]] int edge_tests(int axis) const {
    const int length = tiling_.tile[axis];
    const int last = (tiling_.out[axis] - 1) / length * length;
    const int cells = config_.window.reach(axis, length);
    const int beyond = std::max(config_.window.start(axis, last) + cells - tiling_.in[axis], 0);
    return last == 0 ? 0 : std::min(cells, config_.window.pad[axis] + beyond);
  }

  void pass(int axis) {
    const Window<int>& window = config_.window;
    const bool indices = config_.label_bytes != 0;
    const bool along_row = planar_ && axis == width;
    const bool last = axis == config_.last_pass();
    const int length = tiling_.tile[axis];
    const int taps = window.kernel[axis];
    const double lanes = along_row ? 1 : config_.lanes;
    const double partials = config_.paired != 0 && !along_row ? lanes / 2 : lanes;
    const int group = window.dilation[axis] == 1 ? ceil_div(taps, window.stride[axis]) : 1;
    const int groups = ceil_div(length, group);
    const double appends = groups * taps + 2.0 * (length - groups) * window.stride[axis];
    const int cells = std::min(window.reach(axis, length), tiling_.in[axis]);
    const int loads =
        along_row ? ceil_div(cells, tiling_.load) : cells * (indices && axis != width ? 2 : 1);
    const double tests = edge_tests(axis) * (along_row ? 1.0 / tiling_.load : partials);
    const double stores = last ? length * lanes / tiling_.store : length / (along_row ? 4.0 : 1);
    const bool sum = config_.reduction == scaled_sum;
    const int finishes = !last ? 0 : indices || (sum && window.fixed_divisor == 0) ? 2 : sum;
    spread(volume(config_.runs(axis)), per_run + per_load * loads + per_edge_test * tests +
                                           per_append * appends * partials * (indices ? 4 : 1) +
                                           per_store * stores +
                                           per_finish * finishes * length * lanes);
    const double words = partials * (indices || config_.value_bytes == 8 ? 2 : 1);
    registers = std::max(
        registers, base_registers + per_live_word * words * (length + std::min(taps, length)));
  }

  /// Counts what spans shorter than a cache line waste, and gives a span's bytes.
  int take_spans(const Box& box, int bytes) {
    const int span = volume(box.extent) / box.spans * bytes;
    bytes_wasted += per_byte_short_of_a_line * box.spans * std::max(128 - span, 0);
    return span;
  }

  void read(int bytes) {
    const Box box = tiling_.in_box(bytes);
    const int span = take_spans(box, bytes);
    bytes_read = box.spans * (span + (planar_ || span % 32 != 0 ? 32.0 : 0));
    if (tiling_.stage_in != 0) {
      spread(box.spans * box.copies, per_copy_in);
    } else {
      cycles += ceil_div(volume(config_.runs(width)), tiling_.workers) * per_unstaged_turn;
    }
  }

  void write(int bytes) {
    const Box box = tiling_.out_box(bytes);
    const i64 whole = i64{box.size[box.cut]} * dense_strides(box.size)[box.cut] * bytes;
    const int aligned = alignment(take_spans(box, bytes) | whole, 32);
    if (aligned < 32) bytes_wasted += per_ragged_span * box.spans;
    if (tiling_.stage_out != 0) {
      spread(box.spans * box.copies, per_copy_out[box.spans > 1]);
      if (aligned < 16) spread(box.spans * 2 * box.vector, per_span_end);
      return;
    }
    const Axis fastest = planar_ ? width : channel;
    const double outputs = volume(box.extent);
    bytes_wasted += per_unstaged_store * outputs / tiling_.store;
    if (i64{box.size[fastest]} * bytes % 32 != 0) {
      bytes_wasted += per_ragged_row * outputs / box.extent[fastest];
    }
  }

  const SeparableConfig& config_;
  const Tiling& tiling_;
  bool planar_;
};

}  // namespace

double separable_cycles(const SeparableConfig& config, int bytes, const Target& target) {
  const Tiling& tiling = config.tiling;
  const BlockWork block(config, bytes);
  const auto blocks = static_cast<double>(element_count(tiling.blocks()));
  const double each = std::ceil(blocks / target.multiprocessors);
  const int by_size =
      std::min({228 * 1024 / (config.shared_bytes(bytes) + 1024), 2048 / tiling.workers, 32});
  const double resident = std::clamp<double>(65536 / block.registers / tiling.workers, 1, by_size);

  const auto input = static_cast<double>(element_count(tiling.in) * bytes);
  const auto output =
      static_cast<double>(element_count(tiling.out)) * (bytes + (config.label_bytes != 0 ? 8 : 0));
  const double moved = input + output + blocks * block.bytes_wasted +
                       per_byte_read_again * std::max(blocks * block.bytes_read - input, 0.0);

  // The three limits overlap, though not wholly.
  return std::hypot(each * block.issued * per_issue,
                    (std::max(each / resident, 1.0) + ramp) * block.cycles,
                    moved / bytes_per_cycle / target.multiprocessors);
}

}  // namespace poolcheck::kernels::window
