#include "ref/decompositions.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/ones.h>

#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

namespace poolcheck::ref {
namespace {

using Context = const StepContext&;
using Args = const Arguments&;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Shape axes_between(std::int64_t begin, std::int64_t end) {
  Shape axes(end - begin);
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

double count_along(const at::Tensor& x, const Shape& axes) {
  double count = 1;
  for (const std::int64_t axis : axes) count *= static_cast<double>(x.size(axis));
  return count;
}

at::Tensor kept(const at::Tensor& reduced, Args args) {
  return args.flag("keepdim") ? reduced : reduced.squeeze(args.dims());
}

struct Exponentials {
  at::Tensor top, shifted, powers, total;
};

Exponentials exponentials(const at::Tensor& x, const Shape& axes, bool empty_is_zero) {
  at::Tensor top = x.detach().amax(axes, true);
  top = top.masked_fill(top.isneginf(), empty_is_zero ? 0 : -kInfinity);
  const at::Tensor shifted = x - top;
  const at::Tensor powers = shifted.exp();
  return {top, shifted, powers, powers.sum(axes, true)};
}

at::Tensor softmax_along(const at::Tensor& x, const Shape& axes, bool empty_is_zero) {
  const Exponentials parts = exponentials(x, axes, empty_is_zero);
  return parts.powers / parts.total.masked_fill(parts.total.eq(0), 1);
}

Tensors softmax(Args args, Context context) {
  return {
      softmax_along(context.rescaled(args.first()), args.dims(), context.empty_softmax_is_zero)};
}

Tensors safe_softmax(Args args, Context context) {
  return {softmax_along(context.rescaled(args.first()), args.dims(), true)};
}

Tensors log_softmax(Args args, Context context) {
  const at::Tensor x = context.in_loss ? context.rescaled(args.first()) : args.first();
  const Exponentials parts = exponentials(x, args.dims(), false);
  if (context.in_loss) return {args.first() - (parts.top + parts.total.log())};
  return {parts.shifted - parts.total.log()};
}

Tensors logsumexp(Args args, Context context) {
  const Exponentials parts = exponentials(context.rescaled(args.first()), args.dims(), true);
  return {kept(parts.top + parts.total.log(), args)};
}

Tensors softmax_backward(Args args, Context /*context*/) {
  const at::Tensor output = args.tensor("output");
  return {output * (args.first() - (args.first() * output).sum(args.dims(), true))};
}

Tensors log_softmax_backward(Args args, Context /*context*/) {
  return {args.first() - args.tensor("output").exp() * args.first().sum(args.dims(), true)};
}

Tensors attention(Args args, Context /*context*/) {
  const at::Tensor query = args.first();
  at::Tensor key = args.tensor("key");
  at::Tensor value = args.tensor("value");
  if (args.number("dropout_p", 0) != 0 || key.numel() == 0) return {};
  if (query.dim() > 2 && key.dim() > 2 && key.size(-3) > 1 && key.size(-3) < query.size(-3)) {
    key = key.repeat_interleave(query.size(-3) / key.size(-3), -3);
    value = value.repeat_interleave(query.size(-3) / value.size(-3), -3);
  }
  at::Tensor scores = query.matmul(key.mT()) * args.number("scale", 1 / std::sqrt(query.size(-1)));
  if (args.flag("is_causal")) {
    const auto seen = at::ones({query.size(-2), key.size(-2)}, query.options().dtype(at::kBool));
    scores = scores.masked_fill(seen.triu(1), -kInfinity);
  }
  if (const at::Tensor mask = args.tensor("attn_mask"); mask.defined()) {
    scores = mask.is_floating_point() ? scores + mask
                                      : scores.masked_fill(mask.logical_not(), -kInfinity);
  }
  return {softmax_along(scores, {-1}, true).matmul(value)};
}

Tensors mean(Args args, Context /*context*/) {
  return {kept(args.first().sum(args.dims(), true) / count_along(args.first(), args.dims()), args)};
}

struct Moments {
  at::Tensor mean, centred, squares;
};

Moments moments(const at::Tensor& x, const Shape& axes) {
  const at::Tensor mean = x.mean(axes, true);
  const at::Tensor centred = x - mean;
  return {mean, centred, (centred * centred).sum(axes, true)};
}

template <bool Root, bool WithMean>
Tensors spread(Args args, Context /*context*/) {
  if (!args["unbiased"].isNone()) return {};  // It calls the form that has `correction`.
  const Moments parts = moments(args.first(), args.dims());
  const double count = count_along(args.first(), args.dims()) - args.number("correction", 1);
  const at::Tensor variance = parts.squares / std::max(count, 0.0);
  Tensors results{kept(Root ? variance.sqrt() : variance, args)};
  if (WithMean) results.push_back(kept(parts.mean, args));
  return results;
}

Tensors vector_norm(Args args, Context /*context*/) {
  const at::Tensor x = args.first();
  if (args.number("ord", 2) == 1) return {kept(x.abs().sum(args.dims(), true), args)};
  if (args.number("ord", 2) == 2) return {kept((x * x).sum(args.dims(), true).sqrt(), args)};
  return {};
}

/// The weight and the bias, in this shape where one is given.
at::Tensor affine(at::Tensor y, Args args, const Shape& shape = {}) {
  const auto shaped = [&](const at::Tensor& t) { return shape.empty() ? t : t.reshape(shape); };
  if (args.tensor("weight").defined()) y = y * shaped(args.tensor("weight"));
  return args.tensor("bias").defined() ? y + shaped(args.tensor("bias")) : y;
}

Shape normalised_axes(Args args) {
  const auto count = static_cast<std::int64_t>(args["normalized_shape"].toListRef().size());
  return axes_between(args.first().dim() - count, args.first().dim());
}

/// The normalised values, the mean, and the reciprocal of the standard deviation.
Tensors normalised(const at::Tensor& x, const Shape& axes, double eps) {
  const Moments parts = moments(x, axes);
  const at::Tensor rstd = (parts.squares / count_along(x, axes) + eps).rsqrt();
  return {parts.centred * rstd, parts.mean, rstd};
}

Tensors layer_norm(Args args, Context /*context*/) {
  const Tensors parts = normalised(args.first(), normalised_axes(args), args.number("eps", 0));
  return {affine(parts[0], args), parts[1], parts[2]};
}

Tensors layer_norm_backward(Args args, Context /*context*/) {
  const Shape axes = normalised_axes(args);
  const at::Tensor grad = args.first();
  Shape rows = grad.sizes().vec();
  for (const std::int64_t axis : axes) rows[axis] = 1;
  const at::Tensor rstd = args.tensor("rstd").reshape(rows);
  const at::Tensor normal = (args.tensor("input") - args.tensor("mean").reshape(rows)) * rstd;
  const at::Tensor scaled = args.tensor("weight").defined() ? grad * args.tensor("weight") : grad;
  const auto over_rows = [&](const at::Tensor& x) {
    return x.unsqueeze(0).sum(axes_between(0, axes.front() + 1));
  };
  Tensors results{
      (scaled - scaled.mean(axes, true) - normal * (scaled * normal).mean(axes, true)) * rstd,
      over_rows(grad * normal), over_rows(grad)};
  const c10::IValue wanted = args["output_mask"];
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!wanted.toListRef()[i].toBool()) results[i] = at::Tensor();
  }
  return results;
}

Tensors rms_norm(Args args, Context /*context*/) {
  const at::Tensor x = args.first();
  const double eps = args.number("eps", std::numeric_limits<float>::epsilon());
  return {affine(x * ((x * x).mean(normalised_axes(args), true) + eps).rsqrt(), args)};
}

Shape per_channel(const at::Tensor& x) {
  Shape shape(x.dim(), 1);
  shape[1] = -1;
  return shape;
}

Tensors group_norm(Args args, Context /*context*/) {
  const at::Tensor x = args.first();
  const at::Tensor groups = x.reshape({x.size(0), args["group"].toInt(), -1});
  const Tensors parts = normalised(groups, {2}, args.number("eps", 0));
  return {affine(parts[0].reshape(x.sizes()), args, per_channel(x)), parts[1].squeeze(2),
          parts[2].squeeze(2)};
}

Tensors batch_norm(Args args, Context /*context*/) {
  const at::Tensor x = args.first();
  const Shape shape = per_channel(x);
  const at::Tensor running_mean = args.tensor("running_mean");
  const at::Tensor running_var = args.tensor("running_var");
  const double eps = args.number("eps", 0);
  if (!args.flag("training")) {
    const at::Tensor scale = (running_var + eps).rsqrt().reshape(shape);
    // Kernels fold the mean into the bias.
    return {affine(x * scale - running_mean.reshape(shape) * scale, args, shape)};
  }
  Shape axes = axes_between(1, x.dim());
  axes.front() = 0;
  const double count = count_along(x, axes);
  const Moments parts = moments(x, axes);
  const auto update = [&](const at::Tensor& running, const at::Tensor& now) {
    const double momentum = args.number("momentum", 0);
    if (running.defined())
      running.copy_(running * (1 - momentum) + now.detach().flatten() * momentum);
  };
  update(running_mean, parts.mean);
  update(running_var, parts.squares / (count - 1));
  return {affine(parts.centred * (parts.squares / count + eps).rsqrt(), args, shape)};
}

/// PyTorch rounds cuDNN's result, and then adds the bias.
Tensors convolution(Args args, Context /*context*/) {
  if (!args.tensor("bias").defined()) return {};
  const auto sizes = [&](const char* name) { return args[name].toIntVector(); };
  const at::Tensor product = at::convolution(
      args.first(), args.tensor("weight"), {}, sizes("stride"), sizes("padding"), sizes("dilation"),
      args["transposed"].toBool(), sizes("output_padding"), args["groups"].toInt());
  return {product + args.tensor("bias").reshape(per_channel(product))};
}

/// Halving comes last, as in PyTorch, where the product before it can overflow.
Tensors gelu(Args args, Context /*context*/) {
  const at::Tensor x = args.first();
  if (args["approximate"].toStringRef() != "tanh") {
    return {x * ((x * (std::numbers::sqrt2 / 2)).erf() + 1) * 0.5};
  }
  const at::Tensor inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
  return {x * (inner.tanh() + 1) * 0.5};
}

Tensors hardsigmoid(Args args, Context /*context*/) {
  return {(args.first() / 6 + 0.5).clamp(0, 1)};
}

Tensors hardswish(Args args, Context /*context*/) {
  return {args.first() * (args.first() + 3).clamp(0, 6) / 6};
}

Tensors round_to_decimals(Args args, Context /*context*/) {
  const double decimals = args.number("decimals", 0);
  if (decimals == 0) return {};
  const double power = std::pow(10, std::abs(decimals));
  const at::Tensor x = args.first();
  return {decimals > 0 ? (x * power).round() / power : (x / power).round() * power};
}

Tensors silu(Args args, Context /*context*/) { return {args.first() * args.first().sigmoid()}; }

Tensors silu_backward(Args args, Context /*context*/) {
  const at::Tensor x = args.tensor("self");
  const at::Tensor sigmoid = x.sigmoid();
  return {args.first() * (sigmoid + x * sigmoid * (1 - sigmoid))};
}

Tensors lerp(Args args, Context /*context*/) {
  const at::Tensor start = args.first();
  const at::Tensor difference = args.tensor("end") - start;
  const c10::IValue weight = args["weight"];
  return {start +
          (weight.isTensor() ? difference * weight.toTensor() : difference * weight.toScalar())};
}

at::Tensor scaled_by(const at::Tensor& x, double factor) { return factor == 1 ? x : x * factor; }

template <int Sign>
Tensors scaled_sum(Args args, Context /*context*/) {
  const double alpha = args.number("alpha", 1);
  if (alpha == 1 || !args["other"].isTensor()) return {};
  return {args.first() + args.tensor("other") * (Sign * alpha)};
}

/// addmm, baddbmm and addmv.
Tensors product_and_sum(Args args, Context /*context*/) {
  const auto either = [&](std::initializer_list<const char*> names) {
    return args.tensor(
        *std::ranges::find_if(names, [&](const char* name) { return args[name].isTensor(); }));
  };
  const at::Tensor product =
      scaled_by(either({"mat1", "batch1", "mat"}).matmul(either({"mat2", "batch2", "vec"})),
                args.number("alpha", 1));
  const double beta = args.number("beta", 1);
  return {beta == 0 ? product : product + scaled_by(args.first(), beta)};
}

Tensors addcmul(Args args, Context /*context*/) {
  return {args.first() +
          scaled_by(args.tensor("tensor1") * args.tensor("tensor2"), args.number("value", 1))};
}

Tensors addcdiv(Args args, Context /*context*/) {
  return {args.first() +
          scaled_by(args.tensor("tensor1") / args.tensor("tensor2"), args.number("value", 1))};
}

at::Tensor quotient(Args args) {
  const c10::IValue other = args["other"];
  return other.isTensor() ? args.first() / other.toTensor() : args.first() / other.toScalar();
}

Tensors floor_divide(Args args, Context /*context*/) { return {quotient(args).floor()}; }

Tensors rounded_quotient(Args args, Context /*context*/) {
  const c10::IValue mode = args["rounding_mode"];
  if (mode.isNone()) return {};
  return {mode.toStringRef() == "floor" ? quotient(args).floor() : quotient(args).trunc()};
}

}  // namespace

c10::IValue Arguments::operator[](std::string_view name) const {
  const auto index = schema_.argumentIndexWithName(name);
  return index ? values_[*index] : c10::IValue();
}

at::Tensor Arguments::tensor(std::string_view name) const {
  const c10::IValue value = (*this)[name];
  return value.isTensor() ? value.toTensor() : at::Tensor();
}

double Arguments::number(std::string_view name, double fallback) const {
  const c10::IValue value = (*this)[name];
  return value.isScalar() ? value.toScalar().toDouble() : fallback;
}

bool Arguments::flag(std::string_view name) const { return number(name, 0) != 0; }

Shape Arguments::dims() const {
  const c10::IValue dim = (*this)["dim"];
  const Shape named = dim.isInt() ? Shape{dim.toInt()} : dim.isNone() ? Shape{} : dim.toIntVector();
  return named.empty() ? axes_between(0, first().dim()) : named;
}

Decomposition find_decomposition(std::string_view name) {
  static const std::map<std::string_view, Decomposition> table{
      {"_log_softmax", log_softmax},
      {"_log_softmax_backward_data", log_softmax_backward},
      {"_safe_softmax", safe_softmax},
      {"_softmax", softmax},
      {"_softmax_backward_data", softmax_backward},
      {"add", scaled_sum<1>},
      {"addcdiv", addcdiv},
      {"addcmul", addcmul},
      {"addmm", product_and_sum},
      {"addmv", product_and_sum},
      {"baddbmm", product_and_sum},
      {"batch_norm", batch_norm},
      {"convolution", convolution},
      {"div", rounded_quotient},
      {"floor_divide", floor_divide},
      {"gelu", gelu},
      {"hardsigmoid", hardsigmoid},
      {"hardswish", hardswish},
      {"lerp", lerp},
      {"linalg_vector_norm", vector_norm},
      {"logsumexp", logsumexp},
      {"mean", mean},
      {"native_group_norm", group_norm},
      {"native_layer_norm", layer_norm},
      {"native_layer_norm_backward", layer_norm_backward},
      {"rms_norm", rms_norm},
      {"round", round_to_decimals},
      {"scaled_dot_product_attention", attention},
      {"silu", silu},
      {"silu_backward", silu_backward},
      {"std", spread<true, false>},
      {"std_mean", spread<true, true>},
      {"sub", scaled_sum<-1>},
      {"var", spread<false, false>},
      {"var_mean", spread<false, true>},
  };
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

bool is_loss(std::string_view name) { return name == "cross_entropy_loss"; }

bool loops_over_list(std::string_view name) { return name.starts_with("_foreach_"); }

}  // namespace poolcheck::ref
