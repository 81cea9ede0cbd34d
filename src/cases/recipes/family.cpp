// The recipes that an op's family gives as data.

#include <algorithm>
#include <utility>

#include "cases/recipes/general.hpp"
#include "ops/description.hpp"

namespace poolcheck::cases {
namespace {

/// Nothing if the op lacks one of the params, or the rules refuse the first.
std::optional<Variant> with_params(const Explorer& explorer, const Variant& from,
                                   const std::vector<Param>& params) {
  std::vector<Edit> edits;
  for (const Param& param : params) {
    const auto found = std::ranges::find(from.call.params, param.name, &Param::name);
    if (found == from.call.params.end()) continue;
    const std::size_t index = found - from.call.params.begin();
    // One value stands for each axis, where the type takes only a list.
    const auto* list = found->value.get<Literal::List>();
    const bool spread = list != nullptr && !explorer.op().params[index].type.admits(param.value);
    edits.push_back({Place::of_param(index),
                     spread ? Literal{Literal::List(list->size(), param.value)} : param.value});
  }
  if (edits.empty()) return params.empty() ? std::optional(from) : std::nullopt;
  return explorer.varied(from, std::move(edits));
}

std::optional<Call> call_of(const Explorer& explorer, const Variant& from,
                            const ops::Recipe& recipe) {
  const std::optional<Variant> variant = with_params(explorer, from, recipe.params);
  if (!variant || recipe.axes.empty()) return variant ? std::optional(variant->call) : std::nullopt;
  Explorer::Wishes wishes;
  for (const ops::Recipe::Axis& axis : recipe.axes) {
    const auto rank = static_cast<int>(variant->call.inputs.at(axis.input).shape.size());
    const int item = axis.axis < 0 ? axis.axis + rank : axis.axis;
    const Size* size = item < 0 ? nullptr : variant->size_at(Place::of_input(axis.input, item));
    if (size != nullptr &&
        std::ranges::count(wishes, size, &Explorer::Wishes::value_type::first) == 0) {
      wishes.emplace_back(size, axis.size);
    }
  }
  if (wishes.empty()) return std::nullopt;
  const std::optional<spec::Binding> solved = explorer.solve(*variant, wishes);
  if (solved && explorer.cost_of(*solved).over(kMaxCost) <= 1) {
    return laid_out_like(solved->call, variant->layout);
  }
  const std::optional<SizedCall> smaller = explorer.sized(*variant, wishes);
  return smaller ? std::optional(smaller->call) : std::nullopt;
}

/// A wrong guess costs only a few cases, since the spec accepts each call whatever its recipe.
std::string likely_family(const Explorer& explorer) {
  std::string known = ops::family_of(explorer.op());
  if (!known.empty() || !explorer.contracts()) return known;
  const auto is_stride = [](const spec::ParamSpec& param) {
    return is_per_axis(role_of(param.name));
  };
  if (std::ranges::any_of(explorer.op().params, is_stride)) return "convolution";
  return has_three_operands(explorer.base().call) ? "attention" : "matmul";
}

}  // namespace

void add_family_recipes(const Explorer& explorer, Suite& suite) {
  const Variant full = with_optional_inputs(explorer);
  const spec::Binding example = spec::bind(explorer.op(), full.call);
  for (const ops::Recipe& recipe :
       ops::recipes_of(likely_family(explorer), explorer.op(), example)) {
    std::optional<Call> call = call_of(explorer, full, recipe);
    if (!call) continue;
    Proposal proposal = filled(recipe.label, std::move(*call), parse_fill(recipe.fill).value());
    for (const auto& [input, fill] : recipe.other_fills)
      proposal.fills.at(input) = parse_fill(fill).value();
    suite.add(proposal);
  }
}

}  // namespace poolcheck::cases
