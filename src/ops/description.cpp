#include "ops/description.hpp"

#include <numeric>

#include "ops/api_name.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

using Axes = std::vector<std::optional<std::int64_t>>;

const Family* family_by_name(const std::string& name) {
  const auto* found =
      std::ranges::find_if(kFamilies, [&](const Family* family) { return family->has(name); });
  return found == kFamilies.end() ? nullptr : *found;
}

/// Notes in `axes` where the tensors have the symbol. Gives its size, or 0 if none has it.
std::int64_t find_symbol(const std::string& symbol, const std::vector<spec::TensorSpec>& specs,
                         const std::vector<TensorDesc>& tensors, Axes& axes) {
  std::int64_t size = 0;
  axes.resize(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].present) continue;
    const std::vector<std::string> names = specs[i].axes_at(tensors[i].shape.size());
    const auto found = std::ranges::find(names, symbol);
    if (found == names.end()) continue;
    axes[i] = found - names.begin();
    size = tensors[i].shape.at(*axes[i]);
  }
  return size;
}

std::vector<IndependentAxis> stated_axes(const spec::OpSpec& op, const spec::Binding& binding) {
  std::vector<IndependentAxis> axes;
  for (const std::string& symbol : op.check.independent) {
    IndependentAxis axis;
    const std::int64_t in = find_symbol(symbol, op.inputs, binding.call.inputs, axis.of_inputs);
    const std::int64_t out = find_symbol(symbol, op.outputs, binding.outputs, axis.of_outputs);
    axis.parts = in;
    if (out != 0 || axes.empty() || binding.outputs.empty()) {
      axes.push_back(std::move(axis));
    } else if (in != 0) {
      // No output has it, so it is cut in step with the one before, as grouped key heads are.
      find_symbol(symbol, op.inputs, binding.call.inputs, axes.back().of_inputs);
      axes.back().parts = std::gcd(axes.back().parts, in);
    }
  }
  return axes;
}

}  // namespace

bool is_among(std::string_view name, std::string_view words) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == name) return true;
    start = end + 1;
  }
  return false;
}

std::vector<IndependentAxis> leading_axes(const spec::Binding& binding, std::int64_t coupled) {
  std::vector<IndependentAxis> axes;
  if (binding.outputs.empty()) return axes;
  const Shape& shape = binding.outputs.front().shape;
  for (std::int64_t own = 0; own < std::ssize(shape) - coupled; ++own) {
    IndependentAxis axis{.parts = shape[own], .of_outputs = Axes(binding.outputs.size(), own)};
    for (const TensorDesc& input : binding.call.inputs) {
      const std::int64_t met = own + std::ssize(input.shape) - std::ssize(shape);
      const bool is_cut = input.present && met >= 0 && input.shape[met] != 1;
      axis.of_inputs.push_back(is_cut ? std::optional(met) : std::nullopt);
      if (is_cut) axis.parts = std::gcd(axis.parts, input.shape[met]);
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

std::vector<IndependentAxis> batch_axes(const spec::Binding& binding, std::int64_t end) {
  std::vector<IndependentAxis> axes;
  const Shape& shape = binding.call.inputs.front().shape;
  for (std::int64_t own = 0; own < std::min(end, std::ssize(shape)); ++own) {
    IndependentAxis axis{.parts = shape[own], .of_inputs = Axes(binding.call.inputs.size())};
    axis.of_inputs.front() = own;
    for (const TensorDesc& output : binding.outputs) {
      const bool has_it = own < std::ssize(output.shape) && output.shape[own] == shape[own];
      axis.of_outputs.push_back(has_it ? std::optional(own) : std::nullopt);
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

std::int64_t first_dim(const NamedCall& call, std::int64_t fallback) {
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(call.shape(0)), 1);
  const Literal* given = call.binding.call.param("dim");
  if (given == nullptr) given = call.binding.call.param("axis");
  std::int64_t first = rank;
  for (const Literal& item : items(given == nullptr ? Literal{fallback} : *given, 1)) {
    const auto* dim = item.get<std::int64_t>();
    first = std::min(first, dim == nullptr ? 0 : (*dim % rank + rank) % rank);
  }
  return first == rank ? 0 : first;
}

std::int64_t size_along_dim(const NamedCall& call, std::size_t input, std::int64_t fallback) {
  const Shape& shape = call.shape(input);
  const std::int64_t rank = std::ssize(shape);
  const auto* dim = call.param("dim").get<std::int64_t>();
  const std::int64_t axis = dim != nullptr ? *dim : std::min(fallback, rank - 1);
  return rank == 0 ? 1 : shape[(axis % rank + rank) % rank];
}

std::string family_of(const spec::OpSpec& op) {
  if (!op.check.family.empty()) return op.check.family;
  const Family* family = family_by_name(aten_name(op.ref_api));
  return family == nullptr ? "" : std::string(family->name);
}

std::vector<Recipe> recipes_of(std::string_view family, const spec::OpSpec& op,
                               const spec::Binding& binding) {
  const auto* found = std::ranges::find(kFamilies, family, &Family::name);
  if (found == kFamilies.end() || (*found)->recipes == nullptr || binding.call.inputs.empty())
    return {};
  const std::string name = aten_name(op.ref_api);
  return (*found)->recipes({name, binding});
}

Description describe(const spec::OpSpec& op, const spec::Binding& binding, bool own_reference) {
  Description description{.family = family_of(op)};
  description.domains.resize(binding.call.inputs.size());
  const std::string name = aten_name(op.ref_api);
  const NamedCall call{name, binding};
  if (const Family* family = family_by_name(name);
      family != nullptr && call.has_input(0) && !binding.outputs.empty()) {
    family->describe(call, description);
  }
  complete_domains(op, binding, description);
  if (own_reference) {
    description.rule = Rule::measured;
    description.fixed_params.clear();
    description.independent.clear();
  }
  if (!op.check.independent.empty()) description.independent = stated_axes(op, binding);
  if (std::ranges::any_of(op.check.rules,
                          [](const auto& stated) { return stated.second == "measured"; })) {
    description.rule = Rule::measured;
  }
  return description;
}

}  // namespace poolcheck::ops
