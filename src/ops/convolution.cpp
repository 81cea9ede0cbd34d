// Convolutions.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(
      op, "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution");
}

void describe_call(const NamedCall& call, Description& description) {
  const bool is_batched = call.has_input(1) && call.shape(0).size() == call.shape(1).size();
  if (is_batched && call.inputs().front().name != "weight")
    description.independent = batch_axes(call.binding, 1);
}

/// The filters that libraries have paths for, each with one difference that a path may miss.
std::vector<Recipe> recipes(const NamedCall& call) {
  if (!call.has_input(1) || call.shape(1).size() < 3) return {};
  const auto recipe = [&](const char* label, std::int64_t taps, std::int64_t channels,
                          std::int64_t filters, std::vector<Param> params) {
    const int spatial = static_cast<int>(call.shape(1).size()) - 2;
    Recipe made{label, {}, std::move(params)};
    for (int axis = -1; axis >= -spatial; --axis) made.axes.push_back({1, axis, taps});
    made.axes.insert(made.axes.end(), {{0, -spatial - 1, channels}, {1, 0, filters}});
    for (int axis = -1; axis >= -spatial; --axis) made.axes.push_back({0, axis, 12 + 3 * axis});
    return made;
  };
  const auto with = [](const char* name, std::int64_t value) { return Param{name, {value}}; };
  const Param unstrided = with("stride", 1);
  const Param padded = with("padding", 1);
  return {
      recipe("pointwise", 1, 32, 40, {unstrided, with("padding", 0)}),
      recipe("pointwise-strided", 1, 16, 16, {with("stride", 2), with("padding", 0)}),
      recipe("pointwise-padded", 1, 16, 16, {padded, unstrided}),
      recipe("same-size", 3, 16, 32, {padded, unstrided}),
      recipe("dilated", 3, 8, 16, {with("dilation", 2), padded, unstrided}),
      recipe("stem", 7, 3, 16, {with("stride", 2), with("padding", 3)}),
      recipe("even-filter", 4, 5, 7, {{"padding", {"same"}}, unstrided}),
      recipe("depthwise", 3, 24, 24, {with("groups", 24), padded, with("stride", 2)}),
      recipe("depthwise-doubled", 3, 8, 16, {with("groups", 8), padded, unstrided}),
  };
}

}  // namespace

const Family kConvolution{"convolution", has, describe_call, recipes};

}  // namespace poolcheck::ops
