// Ops whose outputs each come from the inputs' elements at the same place.

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

constexpr std::string_view kDivisions = "div floor_divide remainder fmod";
constexpr std::string_view kComparisons = "eq ne lt le gt ge";

Rule rule_of(const NamedCall& call) {
  const bool binary = call.has_input(1);
  if (call.is({"nan_to_num", "nextafter"})) return Rule::only_native;
  // LibTorch rounds a scalar to the tensor's dtype before it compares them.
  if (is_among(call.name, kComparisons)) return binary ? Rule::exact : Rule::exact_or_native;
  if (!is_inexact(call.output().dtype)) {
    return binary && is_among(call.name, kDivisions) ? Rule::integer_division : Rule::exact;
  }
  if (!binary || !call.gives_reals()) return Rule::measured;
  if (call.is({"floor_divide"}) || !call.param("rounding_mode").is_none()) {
    return Rule::exact_or_native;
  }
  if (call.is({"add", "sub"})) return Rule::scaled_sum;
  return call.is({"lerp"}) ? Rule::linear_blend : Rule::few_ulps;
}

bool has(std::string_view op) {
  return is_among(op, kDivisions) || is_among(op, kComparisons) ||
         is_among(op, "add sub mul pow lerp nan_to_num nextafter");
}

void describe_call(const NamedCall& call, Description& description) {
  description.rule = rule_of(call);
  description.divides = is_among(call.name, kDivisions) && call.has_input(1);
  description.gives_quotient = call.is({"div", "floor_divide"});
  description.sums_products = false;
  description.independent = leading_axes(call.binding);
}

}  // namespace

const Family kElementwise{"elementwise", has, describe_call};

}  // namespace poolcheck::ops
