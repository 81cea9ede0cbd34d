#include "judge/answer.hpp"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <stdexcept>

namespace poolcheck::judge {
namespace {

bool holds_floats(const at::Tensor& tensor) {
  return tensor.defined() && (tensor.is_floating_point() || tensor.is_complex());
}

/// Not contiguous(): it keeps the strides of an axis of size 1, which can select a channels-last
/// kernel.
at::Tensor plain_copy(const at::Tensor& tensor, at::ScalarType type) {
  return at::empty(tensor.sizes(), tensor.options().dtype(type)).copy_(tensor);
}

Tensors only(const Tensors& results, const std::vector<std::size_t>& judged) {
  Tensors kept;
  for (const std::size_t i : judged) {
    if (!results.at(i).defined())
      throw ref::Refused("the reference leaves out an output that the spec has");
    kept.push_back(results[i]);
  }
  return kept;
}

}  // namespace

void Answer::allow_overflow(const at::Tensor& where, const at::Tensor& value) {
  const at::Tensor allowed = where.logical_and(value.eq(value));
  may_overflow = may_overflow.defined() ? may_overflow.logical_or(allowed) : allowed;
}

Tensors Problem::inputs_in(Dtype precision) const {
  const bool all_become_floats =
      !reference.name().empty() && is_inexact(dtype) && std::ranges::none_of(inputs, holds_floats);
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
  for (const Param& fixed : description.fixed_params) set_param(raised, fixed.name, fixed.value);
  return only(reference.call(operands, raised), judged);
}

Tensors Problem::native() const {
  Tensors copies = inputs;
  for (at::Tensor& input : copies) {
    if (input.defined()) input = plain_copy(input, input.scalar_type());
  }
  return only(reference.call(copies, params), judged);
}

FloatFormat Problem::arithmetic() const {
  FloatFormat format = float_format(dtype);
  if (format.digits <= std::numeric_limits<float>::digits) return float_format(Dtype::float32);
  // In float64 the reference errs as much as the kernel does.
  --format.digits;
  return format;
}

Answers derived_answers(const Problem& problem) {
  switch (problem.description.rule) {
    case ops::Rule::exact:
      return exact(problem);
    case ops::Rule::ranking:
      return ranking(problem);
    case ops::Rule::exact_or_native:
      return exact_or_native(problem);
    case ops::Rule::only_native:
      return only_native(problem);
    case ops::Rule::integer_division:
      return integer_division(problem);
    case ops::Rule::few_ulps:
      return few_ulps(problem);
    case ops::Rule::scaled_sum:
      return scaled_sum(problem);
    case ops::Rule::linear_blend:
      return linear_blend(problem);
    case ops::Rule::window_sum:
      return window_sum(problem);
    case ops::Rule::bilinear:
      return bilinear(problem);
    case ops::Rule::measured:
      break;
  }
  throw std::logic_error("a measured bound is not derived");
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

at::Tensor comparable(const at::Tensor& tensor) {
  return at::isFloat8Type(tensor.scalar_type()) ? tensor.to(at::kFloat) : as_real(tensor);
}

at::Tensor rounded_to(const at::Tensor& values, Dtype dtype) {
  const at::ScalarType type = c10::toRealValueType(scalar_type(dtype));
  if (!at::isFloat8Type(type)) return values.to(type);
  const double max = float_format(dtype).max;
  return comparable(comparable(values).clamp(-max, max).to(type));
}

at::Tensor ulps_of(const at::Tensor& values, Dtype dtype) {
  // Without its sign and significand, a double is the power of two at or below its size.
  constexpr std::int64_t kExponentBits = 0x7ff0'0000'0000'0000;
  const FloatFormat format = float_format(dtype);
  return values.view(at::kLong)
      .bitwise_and(kExponentBits)
      .view(at::kDouble)
      .mul_(format.ulp(1))
      .clamp_min_(format.ulp(0));
}

at::Tensor finite_part(const at::Tensor& tensor) { return tensor.nan_to_num(0, 0, 0); }

}  // namespace poolcheck::judge
