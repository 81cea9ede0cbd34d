#include "ref/composed.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/number_format.hpp"
#include "ref/dispatch.hpp"

namespace poolcheck::ref {
namespace {

void require(bool condition, const std::string& message) {
  if (!condition) throw Refused(message);
}

constexpr std::array<std::string_view, 3> kLinearModes{"linear", "bilinear", "trilinear"};

Shape window_list(const Params& params, std::string_view name, std::size_t count,
                  std::int64_t least) {
  const Literal& given = param(params, name);
  const auto values = integers(given.is_none() ? Literal{least} : given, count);
  require(values && std::ranges::min(*values) >= least,
          fmt::format("pool_nd: {} needs {} ints of at least {}", name, count, least));
  return *values;
}

at::Scalar lowest_value(const at::Tensor& tensor) {
  if (tensor.is_floating_point()) return -std::numeric_limits<double>::infinity();
  return integer_range(dtype_of(tensor)).min;
}

/// A spec with `align_corners` and no mode means the linear one of the input's rank.
std::string interpolation_mode(const Params& params, std::int64_t rank) {
  if (const auto* mode = param(params, "mode").get<std::string>()) return *mode;
  const bool linear = std::ranges::count(params, "align_corners", &Param::name) > 0;
  return std::string(linear && rank >= 3 && rank <= 5 ? kLinearModes.at(rank - 3) : "nearest");
}

}  // namespace

at::Tensor embedding_bag(std::vector<std::string> names, Tensors inputs, const Params& params) {
  const auto place = [&](std::string_view name) {
    return std::ranges::find(names, name) - names.begin();
  };
  std::ranges::replace(names, std::string("input"), std::string("indices"));
  require(place("indices") < std::ssize(names), "embedding_bag: name the indices `input`");
  if (place("offsets") == std::ssize(names)) {
    names.emplace_back("offsets");
    inputs.emplace_back();
  }
  if (const at::Tensor indices = inputs[place("indices")]; indices.dim() == 2) {
    inputs[place("offsets")] = at::arange(indices.size(0), indices.options()) * indices.size(1);
    for (const auto flat : {place("indices"), place("per_sample_weights")}) {
      if (flat < std::ssize(names) && inputs[flat].defined()) inputs[flat] = inputs[flat].flatten();
    }
  }
  Params known = params;
  std::erase_if(known, [](const Param& one) { return one.name == "norm_type"; });
  // The form that takes `padding_idx` has no defaults.
  for (const char* flag : {"scale_grad_by_freq", "sparse", "include_last_offset"}) {
    set_param(known, flag, {is_true(param(params, flag))});
  }
  return dispatch("embedding_bag", names, inputs, known).front();
}

at::Tensor interpolate(const at::Tensor& input, const Params& params) {
  const std::int64_t axes = input.dim() - 2;
  require(axes >= 1 && axes <= 3, "interpolate: the input needs 3, 4 or 5 dimensions");
  const Literal& size = param(params, "size");
  const Literal& scale = param(params, "scale_factor");
  require(size.is_none() != scale.is_none(),
          "interpolate: give exactly one of size and scale_factor");
  Literal::List given = items(size.is_none() ? scale : size, axes);
  require(std::ssize(given) == axes,
          "interpolate: give one size or scale_factor for each spatial axis");

  const std::string mode = interpolation_mode(params, input.dim());
  const bool recompute =
      size.is_none() && (mode == "area" || is_true(param(params, "recompute_scale_factor")));
  for (std::int64_t axis = 0; recompute && axis < axes; ++axis) {
    given[axis] = {
        static_cast<std::int64_t>(number(given[axis]).value_or(0) * input.size(2 + axis))};
  }
  Params arguments{{size.is_none() && !recompute ? "scale_factors" : "output_size", {given}}};

  const Literal& align_corners = param(params, "align_corners");
  std::string name = fmt::format("upsample_{}{}d", mode, axes);
  if (mode.ends_with("linear") || mode == "bicubic") {
    arguments.push_back({"align_corners", {is_true(align_corners)}});
  } else {
    require(align_corners.is_none(), "interpolate: align_corners needs a linear or cubic mode");
  }
  if (mode == "area") name = fmt::format("adaptive_avg_pool{}d", axes);
  if (mode == "nearest-exact") name = fmt::format("_upsample_nearest_exact{}d", axes);
  if (is_true(param(params, "antialias"))) name = fmt::format("_{}_aa", name);
  require(!schemas_of(name).empty(),
          fmt::format("interpolate: no mode {} for {} dimensions", mode, input.dim()));
  return dispatch(name, {"input"}, {input}, arguments).front();
}

at::Tensor pool_nd(const at::Tensor& input, const Params& params) {
  const Literal& mode = param(params, "mode");
  const bool is_max = is_text(mode, "max");
  require(is_max || is_text(mode, "sum") || is_text(mode, "avg"),
          "pool_nd: mode is max, sum or avg");
  const std::int64_t axes = input.dim() - 2;
  require(axes >= 1 && axes <= 3, "pool_nd: the input needs 3, 4 or 5 dimensions");
  require(std::ranges::min(input.sizes().slice(1)) > 0, "pool_nd: only the batch may be empty");
  require(param(params, "kernel_shape").get<Literal::List>() != nullptr,
          "pool_nd: kernel_shape is a list");
  const Shape taps = window_list(params, "kernel_shape", axes, 1);
  const Shape strides = window_list(params, "strides", axes, 1);
  const Shape dilations = window_list(params, "dilations", axes, 1);
  const Shape pads = window_list(params, "pads", 2 * axes, 0);

  Shape last_axis_first;
  for (std::int64_t axis = axes - 1; axis >= 0; --axis) {
    last_axis_first.insert(last_axis_first.end(), {pads[axis], pads[axes + axis]});
  }
  at::Tensor result = at::constant_pad_nd(input, last_axis_first, is_max ? lowest_value(input) : 0);
  const at::ScalarType accumulator =
      input.is_floating_point() ? at::promoteTypes(input.scalar_type(), at::kFloat) : at::kLong;
  // Else the sum would widen every window's cells, which is a copy for each tap.
  if (!is_max && !input.is_floating_point()) result = result.to(accumulator);
  // Views and reductions serve every dtype on every device; LibTorch's pooling ops do not.
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const std::int64_t span = (taps[axis] - 1) * dilations[axis] + 1;
    require(span <= result.size(2 + axis), "pool_nd: the window does not fit the padded input");
    const at::Tensor windows =
        result.unfold(2 + axis, span, strides[axis]).slice(-1, 0, span, dilations[axis]);
    result = is_max ? windows.amax(-1) : windows.sum(-1, /*keepdim=*/false, accumulator);
  }
  if (is_text(mode, "avg")) {
    const std::int64_t count = element_count(taps);
    result = input.is_floating_point() ? result.div(count) : result.div(count, "trunc");
  }
  return result.to(input.scalar_type());
}

}  // namespace poolcheck::ref
