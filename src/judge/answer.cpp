#include "judge/answer.hpp"

#include <ATen/ops/empty.h>

#include <algorithm>

#include "ref/api_names.hpp"
#include "ref/composed.hpp"

namespace poolcheck::judge {
namespace {

using Rule = Answers (*)(const Problem&);

bool ranks_ties_freely(std::string_view name, const Params& params) {
  if (name == "sort" || name == "argsort") return !is_true(param(params, "stable"));
  return name == "topk" || name == "kthvalue" || name == "median" || name == "mode";
}

bool is_plain_sum(std::string_view name) {
  return ref::pooled_axes(name) > 0 || name == "pool_nd" || name == "sum" || name == "mean" ||
         name == "cumsum";
}

Rule interpolation_rule(const Problem& problem) {
  const bool plain = !is_true(param(problem.params, "antialias"));
  const std::string mode = ref::interpolation_mode(problem.params, problem.inputs.front().dim());
  return plain && mode == "bilinear" ? bilinear : like_float32;
}

Rule binary_rule(const std::string& name, const Params& params) {
  if (name == "floor_divide") return exact_or_native;
  if (name == "div" && !param(params, "rounding_mode").is_none()) return exact_or_native;
  if (name == "mul" || name == "pow" || ref::is_division(name)) return few_ulps;
  if (name == "add" || name == "sub") return scaled_sum;
  return name == "lerp" ? linear_blend : like_float32;
}

Rule rule_for(const Problem& problem) {
  const std::string& name = problem.reference.name();
  const bool binary = problem.inputs.size() >= 2 && problem.inputs[1].defined();
  if (ranks_ties_freely(name, problem.params)) return ranking;
  if (ref::is_selection(name, problem.params)) return exact;
  if (name == "nan_to_num" || name == "nextafter") return only_native;
  if (!is_inexact(problem.dtype)) {
    if (binary && ref::is_division(name)) return integer_division;
    // LibTorch rounds a scalar to the tensor's dtype before it compares them.
    const bool compares = problem.dtype == Dtype::boolean && !binary && !problem.params.empty();
    return compares && problem.reference.is_pointwise() ? exact_or_native : like_float32;
  }
  if (info(problem.dtype).kind == DtypeKind::complex) return like_float32;
  if (is_plain_sum(name)) return window_sum;
  if (name == "scaled_dot_product_attention") return attention;
  if (name == "interpolate") return interpolation_rule(problem);
  return binary ? binary_rule(name, problem.params) : like_float32;
}

bool holds_floats(const at::Tensor& tensor) {
  return tensor.defined() && (tensor.is_floating_point() || tensor.is_complex());
}

/// Not contiguous(): it keeps the strides of an axis of size 1, which can select a channels-last
/// kernel.
at::Tensor plain_copy(const at::Tensor& tensor, at::ScalarType type) {
  return at::empty(tensor.sizes(), tensor.options().dtype(type)).copy_(tensor);
}

}  // namespace

void Answer::allow_overflow(const at::Tensor& where, const at::Tensor& value) {
  const at::Tensor allowed = where.logical_and(value.eq(value));
  may_overflow = may_overflow.defined() ? may_overflow.logical_or(allowed) : allowed;
}

Tensors Problem::inputs_in(Dtype precision) const {
  const bool all_become_floats = is_inexact(dtype) && std::ranges::none_of(inputs, holds_floats);
  Tensors copies(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) continue;
    at::ScalarType type = inputs[i].scalar_type();
    if (holds_floats(inputs[i]) || all_become_floats) type = scalar_type(precision);
    if (inputs[i].is_complex()) type = at::toComplexType(type);
    copies[i] = plain_copy(inputs[i], type);
  }
  return copies;
}

Tensors Problem::call(const Tensors& operands, Dtype precision) const {
  Params raised = params;
  const auto* asked = param(params, "dtype").get<std::string>();
  if (asked != nullptr && asked->find("float") != std::string::npos) {
    set_param(raised, "dtype", {std::string(info(precision).name)});
  }
  // Left to LibTorch, this default would shrink with the precision.
  if (reference.name() == "rms_norm" && param(params, "eps").is_none()) {
    const Dtype own = info(dtype).bytes > 4 ? dtype : Dtype::float32;
    set_param(raised, "eps", {float_format(own).ulp(1)});
  }
  return reference.call(operands, raised);
}

Tensors Problem::native() const {
  Tensors copies = inputs;
  for (at::Tensor& input : copies) {
    if (input.defined()) input = plain_copy(input, input.scalar_type());
  }
  return reference.call(copies, params);
}

FloatFormat Problem::arithmetic() const {
  FloatFormat format = float_format(dtype);
  if (format.digits <= std::numeric_limits<float>::digits) return float_format(Dtype::float32);
  // In float64 the reference errs as much as the kernel does.
  --format.digits;
  return format;
}

Answers answer(const Problem& problem) {
  Answers answers = rule_for(problem)(problem);
  const auto& tolerance = problem.reference.tolerance();
  for (Answer& output : answers) {
    for (Band& band : output.bands) {
      if (!tolerance || !band.value.is_floating_point()) continue;
      band.error = band.value.to(at::kDouble).abs() * tolerance->relative + tolerance->absolute;
    }
  }
  return answers;
}

Answers exact(const Problem& problem) {
  Answers answers;
  for (const at::Tensor& output : problem.call(problem.inputs_in(Dtype::float64))) {
    answers.push_back({.bands = {{as_real(output)}}});
  }
  return answers;
}

at::Tensor same(const at::Tensor& left, const at::Tensor& right) {
  at::Tensor equal = left.eq(right);
  return left.is_floating_point() ? equal.logical_or_(left.isnan().logical_and(right.isnan()))
                                  : equal;
}

at::Tensor finite_part(const at::Tensor& tensor) { return tensor.nan_to_num(0, 0, 0); }

}  // namespace poolcheck::judge
