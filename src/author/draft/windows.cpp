#include "author/draft/windows.hpp"

#include <fmt/format.h>

#include "ref/api_names.hpp"

namespace poolcheck::author {
namespace {

class WindowWriter {
 public:
  WindowWriter(const Sketch& sketch, int axes) : sketch_(sketch), axes_(axes) {
    require("input.ndim in ({unbatched}, {batched})");
    define("sizes", "input.shape[-{n}:]");
    text_.output_shape = spelt("input.shape[:-{n}] + counts");
  }

  WindowText pool() && {
    require("min(input.shape[-{unbatched}:]) > 0");
    define("taps", per_axis("kernel_size"));
    define("steps", "taps if stride in (None, []) else " + per_axis("stride"));
    slide();
    require("all(pads[a] <= taps[a] // 2 for a in range({n}))");
    if (sketch_.has_param("divisor_override")) require("divisor_override != 0");
    // In ceil mode a last window may hang over the end, if it starts before the padding.
    define("counts",
           "tuple(min(-(-room[a] // steps[a]), (sizes[a] + pads[a] - 1) // steps[a]) + 1 "
           "if ceil_mode else room[a] // steps[a] + 1 for a in range({n}))");
    require("min(counts) > 0");
    text_.flops = "output_count * product(taps)";
    return std::move(text_);
  }

  WindowText convolution() && {
    require("weight.ndim == {batched} and groups > 0 and weight.shape[0] % groups == 0");
    require(
        "min(weight.shape + sizes) > 0 and input.shape[-{unbatched}] == weight.shape[1] * groups");
    require("bias is None or bias.shape == weight.shape[:1]");
    define("taps", "weight.shape[2:]");
    define("steps", per_axis("stride"));
    slide();
    define("counts", "tuple(room[a] // steps[a] + 1 for a in range({n}))");
    require("min(counts) > 0");
    text_.output_shape = spelt("input.shape[:-{unbatched}] + weight.shape[:1] + counts");
    text_.flops = "2 * output_count * product(weight.shape[1:])";
    return std::move(text_);
  }

  WindowText adaptive_pool() && {
    require("min(sizes) > 0");
    define("counts",
           "(output_size,) * {n} if isinstance(output_size, int) else tuple(output_size)");
    require("len(counts) == {n} and min(counts) >= 0");
    text_.flops = spelt(
        "product(input.shape[:-{n}]) * product(sum(-(-(i + 1) * sizes[a] // counts[a]) - "
        "i * sizes[a] // counts[a] for i in range(counts[a])) for a in range({n}))");
    return std::move(text_);
  }

 private:
  /// With the number of axes for `{n}`, and the input's ranks for `{unbatched}` and `{batched}`.
  [[nodiscard]] std::string spelt(std::string_view text) const {
    return fmt::format(fmt::runtime(text), fmt::arg("n", axes_), fmt::arg("unbatched", axes_ + 1),
                       fmt::arg("batched", axes_ + 2));
  }
  void require(std::string_view condition) { text_.conditions.push_back(spelt(condition)); }
  void define(std::string name, std::string_view value) {
    text_.definitions.emplace_back(std::move(name), spelt(value));
  }

  static std::string per_axis(std::string_view param) {
    return fmt::format(
        "({0},) * {{n}} if isinstance({0}, int) else tuple({0}) * ({{n}} // len({0}))", param);
  }

  /// Defines `room`: how far the first window can move along each axis.
  void slide() {
    define("pads", per_axis("padding"));
    define("gaps", sketch_.has_param("dilation") ? per_axis("dilation") : "(1,) * {n}");
    require("len(taps) == len(steps) == len(pads) == len(gaps) == {n}");
    require("min(taps + steps + gaps) > 0 and min(pads) >= 0");
    define("room",
           "tuple(sizes[a] + 2 * pads[a] - gaps[a] * (taps[a] - 1) - 1 for a in range({n}))");
  }

  const Sketch& sketch_;
  int axes_;
  WindowText text_;
};

}  // namespace

std::optional<WindowText> window_text(const std::string& aten_name, const Sketch& sketch) {
  if (const int axes = ref::pooled_axes(aten_name)) {
    return aten_name.starts_with("adaptive_") ? WindowWriter(sketch, axes).adaptive_pool()
                                              : WindowWriter(sketch, axes).pool();
  }
  for (const int axes : {1, 2, 3}) {
    if (aten_name == fmt::format("conv{}d", axes)) return WindowWriter(sketch, axes).convolution();
  }
  return std::nullopt;
}

}  // namespace poolcheck::author
