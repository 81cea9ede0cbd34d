// Ops whose outputs each come from the inputs' elements at the same place.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kDivisions = "div floor_divide remainder fmod";
constexpr std::string_view kComparisons = "eq ne lt le gt ge";
/// These have no derived bound.
constexpr std::string_view kFunctions =
    "acos acosh addcdiv addcmul asin asinh atan atan2 atanh bitwise_and bitwise_left_shift "
    "bitwise_not bitwise_or bitwise_right_shift bitwise_xor celu cos cosh elu erf erfc erfinv exp "
    "exp2 expm1 gelu hardsigmoid hardswish hypot isfinite isinf isnan leaky_relu log log10 log1p "
    "log2 log_sigmoid logaddexp logical_and logical_not logical_or logical_xor mish reciprocal "
    "rsqrt selu sigmoid silu sin sinh softplus sqrt square tan tanh";

Rule rule_of(const NamedCall& call) {
  const bool binary = call.has_input(1);
  if (call.is({"nan_to_num", "nextafter"})) return Rule::only_native;
  // LibTorch rounds a scalar to the tensor's dtype before it compares them.
  if (is_among(call.name, kComparisons)) return binary ? Rule::exact : Rule::exact_or_native;
  if (!is_inexact(call.output().dtype)) {
    return binary && is_among(call.name, kDivisions) ? Rule::integer_division : Rule::exact;
  }
  if (!binary || !call.gives_reals() || is_among(call.name, kFunctions)) return Rule::measured;
  if (call.is({"floor_divide"}) || !call.param("rounding_mode").is_none()) {
    return Rule::exact_or_native;
  }
  if (call.is({"add", "sub"})) return Rule::scaled_sum;
  return call.is({"lerp"}) ? Rule::linear_blend : Rule::few_ulps;
}

bool has(std::string_view op) {
  return is_among(op, kDivisions) || is_among(op, kComparisons) || is_among(op, kFunctions) ||
         is_among(op, "add sub mul pow lerp nan_to_num nextafter");
}

void restrict_operands(const NamedCall& call, Description& description) {
  const auto typically = [&](Domain domain) {
    domain.is_typical = true;
    if (is_inexact(call.inputs().front().dtype)) restrict_input(description, 0, domain);
  };
  if (is_among(call.name, "log log10 log1p log2 rsqrt sqrt")) typically(positive_values());
  if (is_among(call.name, "acos asin atanh erfinv")) typically(values_between(-1, 1));
  // C leaves a longer shift undefined.
  if (call.name.ends_with("_shift") && call.has_input(1)) {
    restrict_input(description, 1, values_between(0, 8 * info(call.output().dtype).bytes - 1));
  }
}

void describe_call(const NamedCall& call, Description& description) {
  description.rule = rule_of(call);
  description.divides = is_among(call.name, kDivisions) && call.has_input(1);
  description.gives_quotient = call.is({"div", "floor_divide"});
  description.sums_products = call.is({"addcdiv", "addcmul"});
  restrict_operands(call, description);
  description.independent = leading_axes(call.binding);
}

}  // namespace

const Family kElementwise{"elementwise", has, describe_call};

}  // namespace poolcheck::ops
