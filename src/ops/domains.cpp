// What inputs may hold, as far as that is the same for every family.

#include <algorithm>
#include <limits>
#include <utility>

#include "base/number_format.hpp"
#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

/// Narrower integers are data, such as quantised weights.
bool may_be_index(Dtype dtype) { return dtype == Dtype::int32 || dtype == Dtype::int64; }

/// Whether no input is larger in the first workload. Such integers are likelier data than indices.
bool is_largest(const spec::OpSpec& op, std::size_t input) {
  if (op.workloads.empty() || op.workloads.front().dtypes.empty()) return false;
  const Call call = spec::bind_workload(op, 0, op.workloads.front().dtypes.front()).call;
  return std::ranges::all_of(call.inputs, [&](const TensorDesc& other) {
    return element_count(other.shape) <= element_count(call.inputs[input].shape);
  });
}

/// The least size that the input might count along: any axis of another tensor that it lacks
/// itself.
std::int64_t least_other_size(const spec::OpSpec& op, const spec::Binding& binding,
                              std::size_t own) {
  const std::vector<std::string>& own_axes = op.inputs[own].axes;
  std::int64_t least = std::numeric_limits<std::int16_t>::max();
  const auto note = [&](const spec::TensorSpec& declared, const TensorDesc& tensor) {
    const std::vector<std::string> axes = declared.axes_at(tensor.shape.size());
    for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
      const bool is_shared = !axes[axis].empty() && std::ranges::count(own_axes, axes[axis]) > 0;
      if (!is_shared) least = std::min(least, tensor.shape[axis]);
    }
  };
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (i != own) note(op.inputs[i], binding.call.inputs[i]);
  }
  for (std::size_t i = 0; i < binding.outputs.size(); ++i) note(op.outputs[i], binding.outputs[i]);
  return std::max<std::int64_t>(least, 1);
}

}  // namespace

std::optional<std::size_t> NamedCall::input_named(std::string_view names) const {
  for (std::size_t input = 0; input < inputs().size(); ++input) {
    if (has_input(input) && is_among(inputs()[input].name, names)) return input;
  }
  return std::nullopt;
}

std::optional<std::size_t> NamedCall::index_input(std::string_view names) const {
  if (const auto named = input_named(names)) return named;
  for (std::size_t input = 0; input < inputs().size(); ++input) {
    if (has_input(input) && may_be_index(inputs()[input].dtype)) return input;
  }
  return std::nullopt;
}

Domain indices_below(std::int64_t size) { return {{.kind = spec::ValueKind::index, .size = size}}; }

Domain values_between(double low, double high) {
  return {{.kind = spec::ValueKind::range, .low = low, .high = high}};
}

Domain positive_values() { return {{.kind = spec::ValueKind::positive}}; }

void restrict_input(Description& description, std::optional<std::size_t> input, Domain domain) {
  if (input) description.domains.at(*input) = std::move(domain);
}

void complete_domains(const spec::OpSpec& op, const spec::Binding& binding,
                      Description& description) {
  // The spec's own function gives the inputs their meaning, and the other families' integers are
  // data.
  const bool needs_no_guess =
      !op.check.inputs.empty() ||
      !(description.family.empty() || is_among(description.family, "attention indexing loss"));
  for (std::size_t input = 0; input < binding.domains.size(); ++input) {
    if (binding.domains[input]) description.domains[input] = Domain{*binding.domains[input]};
    if (description.domains[input] || needs_no_guess || !binding.call.inputs[input].present ||
        op.inputs[input].write_only ||
        !std::ranges::all_of(op.inputs[input].dtypes, may_be_index)) {
      continue;
    }
    description.guessed_domains.push_back(input);
    if (description.family != "indexing" && is_largest(op, input)) continue;
    description.domains[input] = indices_below(least_other_size(op, binding, input));
  }
}

bool Description::restricts_values() const {
  return divides || std::ranges::any_of(domains, [](const std::optional<Domain>& domain) {
           return domain && !domain->is_typical;
         });
}

bool Description::has_values(const Call& call) const {
  for (std::size_t input = 0; input < domains.size(); ++input) {
    const std::optional<Domain>& domain = domains[input];
    const Shape& shape = call.inputs[input].shape;
    if (!domain || domain->kind != spec::ValueKind::index || element_count(shape) == 0) continue;
    const std::int64_t rank = std::ssize(shape);
    const std::int64_t needed =
        domain->distinct && rank > 0 ? shape[(domain->axis % rank + rank) % rank] : 1;
    if (domain->size < needed && !domain->sentinel) return false;
  }
  return true;
}

}  // namespace poolcheck::ops
