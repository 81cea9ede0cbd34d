#include "judge/criteria.hpp"

#include <algorithm>

namespace poolcheck::judge {
namespace {

using ops::Rule;

std::int64_t count_floats(const std::vector<TensorDesc>& tensors, int bytes) {
  return std::ranges::count_if(tensors, [&](const TensorDesc& tensor) {
    return tensor.present && info(tensor.dtype).kind == DtypeKind::floating &&
           info(tensor.dtype).bytes == bytes;
  });
}

/// `tensors` are the results, then the inputs.
Formats formats_for(const std::vector<TensorDesc>& tensors, bool atomics) {
  Formats formats{float_format(Dtype::float32), float_format(Dtype::bfloat16), atomics};
  const auto has = [&](Dtype dtype) {
    return std::ranges::any_of(
        tensors, [&](const TensorDesc& one) { return one.present && one.dtype == dtype; });
  };
  if (has(Dtype::float16) && !has(Dtype::bfloat16)) formats.narrow = float_format(Dtype::float16);
  const auto first = std::ranges::find_if(
      tensors, [](const TensorDesc& one) { return one.present && is_inexact(one.dtype); });
  if (first != tensors.end() && float_format(first->dtype).digits > formats.wide.digits) {
    formats.wide = float_format(first->dtype);
    // The reference errs as much as the kernel does.
    --formats.wide.digits;
  }
  return formats;
}

/// Whether the rule bounds float32 arithmetic, so that other arithmetic may pass at another level.
bool bounds_arithmetic(Rule rule) {
  return rule == Rule::few_ulps || rule == Rule::scaled_sum || rule == Rule::linear_blend ||
         rule == Rule::window_sum || rule == Rule::bilinear;
}

void choose_levels(Criteria& criteria, const std::vector<TensorDesc>& inputs,
                   const std::vector<TensorDesc>& tensors, std::optional<Precision> stated) {
  const bool is_measured = criteria.description.rule == Rule::measured;
  const bool has_narrow = count_floats(tensors, 2) + count_floats(tensors, 1) > 0;
  const bool has_fp8_factors = count_floats(inputs, 1) > 1;
  const Precision usual = has_fp8_factors ? Precision::fp8
                          : has_narrow    ? Precision::native
                                          : Precision::float32;
  criteria.allowed = stated.value_or(is_measured ? usual : Precision::float32);
  if (criteria.tolerance || !(is_measured || bounds_arithmetic(criteria.description.rule))) return;
  if (count_floats(inputs, 2) == 0 || criteria.allowed == Precision::tf32)
    criteria.offered.push_back(Precision::tf32);
  criteria.offered.push_back(Precision::mixed);
  for (const Precision level : {Precision::native, Precision::fp8}) {
    if (level <= std::max(usual, criteria.allowed)) criteria.offered.push_back(level);
  }
}

void count_elements(Criteria& criteria, const std::vector<TensorDesc>& inputs) {
  criteria.cut_elements = criteria.description.intermediate_elements;
  for (const std::size_t i : criteria.judged) {
    const auto elements = static_cast<double>(element_count(criteria.results[i].shape));
    criteria.elements += elements;
    criteria.cut_elements = std::max(criteria.cut_elements, elements);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double elements =
        inputs[i].present ? static_cast<double>(element_count(inputs[i].shape)) : 0;
    const auto cuts_it = [&](const ops::IndependentAxis& axis) {
      return axis.of_inputs[i].has_value();
    };
    if (std::ranges::any_of(criteria.description.independent, cuts_it)) {
      criteria.cut_elements = std::max(criteria.cut_elements, elements);
    } else {
      criteria.whole_elements += elements;
    }
  }
}

}  // namespace

Criteria criteria_for(const ref::Reference& reference, const spec::OpSpec& op,
                      const spec::Binding& binding, std::optional<Precision> precision) {
  Criteria criteria{.results = ref::results_of(op, binding),
                    .description = ops::describe(op, binding, reference.name().empty()),
                    .tolerance = op.check.tolerance};
  for (std::size_t i = 0; i < criteria.results.size(); ++i) {
    const TensorDesc& result = criteria.results[i];
    const auto rule = op.check.rules.find(result.name);
    const std::string stated = rule == op.check.rules.end() ? "" : rule->second;
    if (!result.present || stated == "ignore") continue;
    criteria.judged.push_back(i);
    if (i < op.outputs.size()) ++criteria.judged_outputs;
    criteria.exact.push_back(stated == "exact");
  }

  ops::Description& description = criteria.description;
  const bool serves_several = description.rule == Rule::exact || description.rule == Rule::ranking;
  if (criteria.judged.size() != (serves_several ? op.outputs.size() : 1))
    description.rule = Rule::measured;
  if (description.independent.empty() && reference.is_pointwise())
    description.independent = ops::leading_axes(binding);
  const auto inputs = ref::inputs_of_results(op);
  for (ops::IndependentAxis& axis : description.independent) {
    decltype(axis.of_outputs) of_results;
    for (const std::size_t i : criteria.judged) {
      of_results.push_back(i < op.outputs.size() ? axis.of_outputs[i] : axis.of_inputs[*inputs[i]]);
    }
    axis.of_outputs = std::move(of_results);
  }
  std::erase_if(description.independent, [](const ops::IndependentAxis& axis) {
    return axis.parts < 2 ||
           std::ranges::any_of(axis.of_outputs, [](const auto& dim) { return !dim; });
  });

  count_elements(criteria, binding.call.inputs);

  std::vector<TensorDesc> tensors = criteria.results;
  tensors.insert(tensors.end(), binding.call.inputs.begin(), binding.call.inputs.end());
  criteria.formats = formats_for(tensors, !op.check.deterministic);
  choose_levels(criteria, binding.call.inputs, tensors, precision ? precision : op.check.precision);
  return criteria;
}

}  // namespace poolcheck::judge
