// The forms of pooling ops and convolutions.

#include <fmt/format.h>

#include "ops/forms.hpp"

namespace poolcheck::ops {
namespace {

constexpr const char* kSizes = "int | tuple[int, ...]";

Literal whole(std::int64_t value) { return {value}; }

class WindowForm {
 public:
  explicit WindowForm(int axes) : axes_(axes) {
    const std::array<Shape, 2> images[] = {{{{6, 48, 200}, {16, 96, 400}}},
                                           {{{2, 12, 40, 56}, {8, 24, 80, 112}}},
                                           {{{2, 6, 10, 20, 28}, {4, 12, 18, 40, 56}}}};
    form_.inputs.push_back({"input", images[axes - 1]});
    require("input.ndim in ({unbatched}, {batched})");
    define("sizes", "input.shape[-{n}:]");
    form_.output_shape = spelt("input.shape[:-{n}] + counts");
  }

  Form pool(bool averages) && {
    form_.params = {{"kernel_size", kSizes, {}, {{whole(2), whole(2)}}},
                    {"stride", std::string(kSizes) + " | None", Literal{}},
                    {"padding", kSizes, whole(0)}};
    if (!averages) form_.params.push_back({"dilation", kSizes, whole(1)});
    form_.params.push_back({"ceil_mode", "bool", Literal{false}});
    if (averages) form_.params.push_back({"count_include_pad", "bool", Literal{true}});
    require("min(input.shape[-{unbatched}:]) > 0");
    define("taps", per_axis("kernel_size"));
    define("steps", "taps if stride in (None, []) else " + per_axis("stride"));
    slide(/*dilates=*/!averages);
    require("all(pads[a] <= taps[a] // 2 for a in range({n}))");
    if (averages && axes_ > 1) {
      form_.params.push_back({"divisor_override", "int | None", Literal{}});
      require("divisor_override != 0");
    }
    if (averages && axes_ == 3) require("all(sizes[a] >= taps[a] for a in range({n}))");
    // In ceil mode a last window may hang over the end, if it starts before the padding.
    define("counts",
           "tuple(min(-(-room[a] // steps[a]), (sizes[a] + pads[a] - 1) // steps[a]) + 1 "
           "if ceil_mode else room[a] // steps[a] + 1 for a in range({n}))");
    require("min(counts) > 0");
    form_.flops = "output_count * product(taps)";
    return std::move(form_);
  }

  Form adaptive_pool(bool averages) && {
    form_.params = {{"output_size", kSizes, {}, {{whole(2), whole(2)}}}};
    require(averages ? "min(sizes) > 0" : "min(input.shape[-{unbatched}:]) > 0");
    define("counts",
           "(output_size,) * {n} if isinstance(output_size, int) else tuple(output_size)");
    require("len(counts) == {n} and min(counts) >= 0");
    form_.flops = spelt(
        "product(input.shape[:-{n}]) * product(sum(-(-(i + 1) * sizes[a] // counts[a]) - "
        "i * sizes[a] // counts[a] for i in range(counts[a])) for a in range({n}))");
    return std::move(form_);
  }

  Form convolution() && {
    add_filters(/*transposed=*/false);
    require("input.shape[-{unbatched}:-{n}] == (weight.shape[1] * groups,)");
    define("channels", "weight.shape[0]");
    slide(/*dilates=*/true);
    define("counts", "tuple(room[a] // steps[a] + 1 for a in range({n}))");
    form_.flops = "2 * output_count * product(weight.shape[1:])";
    return finish_convolution();
  }

  Form transposed_convolution() && {
    add_filters(/*transposed=*/true);
    require("input.shape[-{unbatched}:-{n}] == weight.shape[:1]");
    define("channels", "weight.shape[1] * groups");
    define_steps(/*dilates=*/true);
    form_.params.insert(form_.params.begin() + 2, {"output_padding", kSizes, whole(0)});
    define("extra", per_axis("output_padding"));
    require(
        "len(extra) == {n} and all(0 <= extra[a] < max(steps[a], gaps[a]) for a in range({n}))");
    define("counts",
           "tuple((sizes[a] - 1) * steps[a] - 2 * pads[a] + gaps[a] * (taps[a] - 1) + extra[a] + 1 "
           "for a in range({n}))");
    form_.flops = "2 * input_count * product(weight.shape[1:])";
    return finish_convolution();
  }

 private:
  /// With the number of axes for `{n}`, and the input's ranks for `{unbatched}` and `{batched}`.
  [[nodiscard]] std::string spelt(std::string_view text) const {
    return fmt::format(fmt::runtime(text), fmt::arg("n", axes_), fmt::arg("unbatched", axes_ + 1),
                       fmt::arg("batched", axes_ + 2));
  }
  void require(std::string_view condition) { form_.conditions.push_back(spelt(condition)); }
  void define(std::string name, std::string_view value) {
    form_.definitions.emplace_back(std::move(name), spelt(value));
  }

  static std::string per_axis(std::string_view param) {
    return fmt::format(
        "({0},) * {{n}} if isinstance({0}, int) else tuple({0}) * ({{n}} // len({0}))", param);
  }

  void define_steps(bool dilates) {
    define("pads", per_axis("padding"));
    define("gaps", dilates ? per_axis("dilation") : "(1,) * {n}");
    require("len(taps) == len(steps) == len(pads) == len(gaps) == {n}");
    require("min(taps + steps + gaps) > 0 and min(pads) >= 0");
  }

  /// Defines `room`: how far the first window can move along each axis.
  void slide(bool dilates) {
    define_steps(dilates);
    define("room",
           "tuple(sizes[a] + 2 * pads[a] - gaps[a] * (taps[a] - 1) - 1 for a in range({n}))");
  }

  void add_filters(bool transposed) {
    Form::Input weight{"weight"};
    Form::Input bias{.name = "bias", .optional = true};
    for (std::size_t i = 0; i < 2; ++i) {
      const std::int64_t channels = form_.inputs[0].examples.at(i)[1];
      weight.examples.at(i) =
          transposed ? Shape{channels, 3 * channels} : Shape{3 * channels, channels};
      weight.examples.at(i).resize(2 + axes_, 3);
      bias.examples.at(i) = {3 * channels};
    }
    form_.inputs.insert(form_.inputs.end(), {weight, bias});
    form_.params = {{"stride", kSizes, whole(1)},
                    {"padding", kSizes, whole(0)},
                    {"dilation", kSizes, whole(1)},
                    {"groups", "int", whole(1)}};
    require("weight.ndim == {batched} and groups > 0 and weight.shape[0] % groups == 0");
    require("min(weight.shape + sizes) > 0");
    define("taps", "weight.shape[2:]");
    define("steps", per_axis("stride"));
  }

  Form finish_convolution() {
    require("bias is None or bias.shape == (channels,)");
    require("min(counts) > 0");
    form_.output_shape = spelt("input.shape[:-{unbatched}] + (channels,) + counts");
    form_.left_out = {{"input.numel() == 0 or weight.numel() == 0",
                       "LibTorch checks little of an empty convolution."}};
    return std::move(form_);
  }

  int axes_;
  Form form_;
};

}  // namespace

std::optional<Form> window_form(const std::string& name) {
  for (const int axes : {1, 2, 3}) {
    const auto is = [&](std::string_view stem) {
      const std::string plain = fmt::format("{}{}d", stem, axes);
      return name == plain || name == plain + "_with_indices";
    };
    if (is("max_pool") || is("avg_pool")) return WindowForm(axes).pool(is("avg_pool"));
    if (is("adaptive_avg_pool") || is("adaptive_max_pool"))
      return WindowForm(axes).adaptive_pool(is("adaptive_avg_pool"));
    if (is("conv")) return WindowForm(axes).convolution();
    if (is("conv_transpose")) return WindowForm(axes).transposed_convolution();
  }
  return std::nullopt;
}

}  // namespace poolcheck::ops
