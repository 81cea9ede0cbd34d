#include "random_calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "sample.hpp"

namespace poolcheck::kernels {
namespace {

using Sizes = std::vector<int>;

std::string joined(const Sizes& sizes, const char* separator) {
  return fmt::to_string(fmt::join(sizes, separator));
}

class Writer {
 public:
  explicit Writer(unsigned seed) : rng_(seed) {}

  std::string window() {
    return window_call(one_in(4)) + knob("rows", {2, 3, 4}) + knob("slices", {1, 2}) +
           knob("columns", {1, 2}) + knob("stage_out", {0, 1}) + knob("reread", {0, 1}) +
           knob("bands", {1, 2, 8}) + team_knobs() + " @separable=0";
  }

  /// A small `shared_kb` cuts even a small image into several blocks.
  std::string separable() {
    return window_call(!one_in(3)) + " @separable=1" + knob("lanes", {1, 2, 4, 8}) +
           knob("run_percent", {20, 50, 200}) + knob("stage_in", {0}) + knob("stage_out", {0, 1}) +
           knob("band_bytes", {8, 16}) + knob("threads", {32, 64}) + knob("shared_kb", {1, 4});
  }

  std::string window_call(bool large) {
    const int rank = any({1, 2, 2, 2, 3});
    const std::string kind = any({"Max", "MaxIndices", "MaxIndices", "Avg", "Nd", "Nd"});
    Sizes kernel, stride, dilation, pads(2 * static_cast<std::size_t>(rank));
    for (int axis = 0; axis < rank; ++axis) {
      kernel.push_back(between(1, large ? std::array{70, 14, 6}[rank - 1] : 4));
      stride.push_back(one_in(4) ? kernel.back() : between(1, 3));
      dilation.push_back(one_in(4) ? between(2, 3) : 1);
      pads[axis] = between(0, kind == "Nd" ? kernel.back() + 2 : kernel.back() / 2);
      pads[rank + axis] = between(0, 3);
    }
    std::string text;
    if (kind == "Nd") {
      text =
          fmt::format("PoolNdFwdOp {} {} mode={} kernel_shape={} strides={} dilations={} pads={}",
                      any({real(), "int8", "int8", "int16", "int32", "int64"}), images(rank),
                      any({"max", "sum", "avg"}), joined(kernel, ","), joined(stride, ","),
                      joined(dilation, ","), joined(pads, ","));
    } else {
      pads.resize(rank);
      text =
          fmt::format("{}Pool{}d{}FwdOp {} {} kernel_size={} stride={} padding={} ceil_mode={}",
                      kind.substr(0, 3), rank, kind.substr(3), real(), images(rank),
                      joined(kernel, ","), joined(stride, ","), joined(pads, ","), between(0, 1));
      text +=
          kind != "Avg"
              ? " dilation=" + joined(dilation, ",")
              : any({"", " count_include_pad=0", " count_include_pad=0", " divisor_override=-7"});
    }
    return text;
  }

  std::string adaptive() {
    return fmt::format("Adaptive{}FwdOp {} {} output_size={},{}",
                       any({"AvgPool2d", "MaxPool2d", "MaxPool2dIndices"}), real(), images(2),
                       any({1, 1, 2, 3, 7, 13}), any({1, 1, 2, 5, 6, 19})) +
           team_knobs();
  }

  /// A few outputs with many taps each.
  std::string cluster() {
    const std::string op = any<std::string>({
        fmt::format("Adaptive{}FwdOp {} output_size={}",
                    any({"AvgPool2d", "MaxPool2d", "MaxPool2dIndices"}), "{0} {1}", any({1, 1, 2})),
        fmt::format("PoolNdFwdOp {} mode={} kernel_shape=17,20 strides=16 pads=1", "{2} {1}",
                    any({"max", "avg"})),
    });
    const std::string shape = fmt::format("{}x{}x{}x{}{}", between(1, 2), any({1, 3, 8, 20}),
                                          between(20, 40), 20 + side(40), any({"", " nhwc"}));
    return fmt::format(fmt::runtime(op), real(), shape, any({"int8", "int32", "int64"})) +
           fmt::format(" @separable=0 @team=1 @stage_in=0 @members=64 @threads=16 @parts={}",
                       any({2, 4, 8}));
  }

  std::string bilinear() {
    const std::string size =
        one_in(2) ? fmt::format("size={},{}", between(1, 40), side(70))
                  : fmt::format("scale_factor={}",
                                any({"2.0", "2.0", "1.5", "0.6", "0.3,2.7", "1.12,0.45"}));
    return fmt::format("UpsampleBilinear2dFwdOp {} {} {} align_corners={}", real(), images(2), size,
                       between(0, 1)) +
           knob("rows", {2, 3, 8}) + knob("lanes", {2, 3, 8}) + knob("stage_out", {0, 1}) +
           knob("stage_in", {0, 1}) + knob("threads", {32, 64});
  }

  std::string binary() {
    const std::string op = binary_op();
    Sizes shape(between(1, 4));
    for (int& size : shape) size = between(2, 6);
    shape.back() = side(shape.size() == 1 ? 3000 : 50);
    const std::string first = operand(shape, one_in(3));
    return fmt::format("{} {} {}", op, first, operand(shape, !one_in(4))) + knob("reread", {0, 1}) +
           knob("repeat", {2, 4}) + knob("threads", {32, 64});
  }

  /// A row against a column or a whole matrix, perhaps in batches.
  std::string rows() {
    const std::string op =
        one_in(3) ? any({"LtFwdOp int64", "EqFwdOp int32", "GeFwdOp float16"}) : binary_op();
    const int items = any({1, 3});
    const int length = side(any({8, 150, 150}));
    const int count = side(3000 / length + 1);
    std::string row = joined({any({1, items}), 1, length}, "x");
    std::string other = joined({items, count, any({1, 1, length})}, "x");
    if (one_in(2)) std::swap(row, other);
    return fmt::format("{} {} {} @repeat={}", op, row, other, any({2, 3, 8})) +
           knob("threads", {32, 64});
  }

  std::string binary_op() {
    const std::string number =
        any({real(), real(), real(), "uint8", "int8", "int16", "int32", "int64"});
    return any<std::string>({
        fmt::format("{}FwdOp {}",
                    any({"Add", "Mul", "Maximum", "Minimum", "Eq", "Ne", "Gt", "Lt", "Ge", "Le",
                         "LogicalAnd", "LogicalOr"}),
                    one_in(6) ? "bool" : number),
        fmt::format("{}FwdOp {} alpha={}", any({"Add", "Sub"}), number, any({1, 3, -2})),
        fmt::format("{}FwdOp {}", any({"Remainder", "FloorDivide"}), number),
        fmt::format("{}FwdOp {}", any({"Pow", "Div", "Lerp"}), real()),
        fmt::format("Bitwise{}FwdOp {}", any({"And", "Or", "Xor"}),
                    any({"bool", "uint8", "int16", "int64"})),
    });
  }

 private:
  int between(int least, int most) { return least + static_cast<int>(rng_() % (most - least + 1)); }
  bool one_in(int odds) { return between(1, odds) == 1; }
  template <class T>
  T any(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }

  const char* real() { return any({"float16", "bfloat16", "float32"}); }
  /// Whole vectors as often as not.
  int side(int most) { return round_up(between(1, most), any({1, 1, 2, 4, 8, 16})); }

  std::string images(int rank) {
    const bool channels_last = one_in(3);
    Sizes shape{between(1, 3), channels_last ? any({3, 4, 6, 8, 16, 17, 24}) : between(1, 5)};
    const int most = std::array{400, 36, 12}[rank - 1] / (channels_last ? 2 : 1);
    for (int axis = 1; axis < rank; ++axis) shape.push_back(between(1, most));
    shape.push_back(side(most));
    return joined(shape, "x") + (channels_last ? " nhwc" : "");
  }

  std::string operand(Sizes shape, bool broadcast) {
    for (int& size : shape) size = broadcast && one_in(2) ? 1 : size;
    if (!one_in(4)) return joined(shape, "x");
    Sizes strides(shape.size());
    for (int& stride : strides) stride = any({0, 1, 1, 2, 16, 51, 64});
    return joined(shape, "x") + ":" + joined(strides, ",");
  }

  std::string knob(const char* name, std::initializer_list<int> values) {
    return one_in(3) ? fmt::format(" @{}={}", name, any(values)) : "";
  }

  std::string team_knobs() {
    return knob("members", {1, 4, 64}) + knob("items", {2, 4}) + knob("stage_in", {0, 1}) +
           knob("threads", {16, 64});
  }

  std::mt19937 rng_;
};

}  // namespace

std::vector<std::string> random_calls(Family family, unsigned seed, int count) {
  constexpr std::array writers{&Writer::window,  &Writer::separable, &Writer::adaptive,
                               &Writer::cluster, &Writer::bilinear,  &Writer::binary,
                               &Writer::rows};
  constexpr i64 most_outputs = 12000;
  Writer writer(seed);
  std::vector<std::string> calls;
  while (std::ssize(calls) < count) {
    const std::string text = (writer.*writers.at(static_cast<int>(family)))();
    try {
      const Sample sample(text);
      if (pc_numel(sample.call().outputs) <= most_outputs && sample.tuned()) calls.push_back(text);
    } catch (const std::invalid_argument&) {
      continue;  // The window does not fit.
    }
  }
  return calls;
}

}  // namespace poolcheck::kernels
