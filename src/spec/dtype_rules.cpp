#include "spec/dtype_rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace poolcheck::spec {
namespace {

Dtype settle(const Program& program, std::size_t tensor, Dtypes& dtypes) {
  if (dtypes[tensor]) return *dtypes[tensor];
  std::optional<Dtype> best;
  for (const DtypeChoice& choice : program.tensors[tensor].dtype) {
    const bool named = choice.kind == DtypeChoice::Kind::named;
    const Dtype dtype =
        chosen(choice, named ? choice.dtype : settle(program, choice.tensor, dtypes));
    if (!best || dtype == dtypes[program.carrier]) best = dtype;
  }
  dtypes[tensor] = best;
  return *best;
}

/// What the tensor may have, given the others.
std::vector<Dtype> allowed(const OpSpec& op, const TensorForm& tensor, const Dtypes& dtypes) {
  std::vector<Dtype> result;
  for (const DtypeChoice& choice : tensor.dtype) {
    if (choice.kind == DtypeChoice::Kind::named) {
      result.push_back(choice.dtype);
    } else if (dtypes[choice.tensor]) {
      result.push_back(chosen(choice, *dtypes[choice.tensor]));
    } else {
      for (const Dtype any : tensor_at(op, choice.tensor).dtypes)
        result.push_back(chosen(choice, any));
    }
  }
  return result;
}

}  // namespace

Dtype chosen(const DtypeChoice& choice, Dtype followed) {
  if (choice.kind == DtypeChoice::Kind::named) return choice.dtype;
  const bool promotes =
      choice.kind == DtypeChoice::Kind::promoted && info(followed).kind == DtypeKind::integer;
  return promotes ? Dtype::float32 : followed;
}

std::optional<Dtype> evaluate_dtype(const Expression& dtype, const expr::Slots& slots,
                                    expr::Budget& budget) {
  try {
    const std::string name = expr::evaluate(dtype.root, slots, budget).as_string();
    return parse_dtype(name.substr(name.find('.') + 1));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<DtypeFault> first_dtype_fault(const OpSpec& op, const Program& program,
                                            const Dtypes& dtypes) {
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    if (!dtypes[i]) continue;
    const std::vector<Dtype> choices = allowed(op, program.tensors[i], dtypes);
    if (std::ranges::count(choices, *dtypes[i]) > 0) continue;
    std::vector<std::string_view> names;
    names.reserve(choices.size());
    for (const Dtype choice : choices) names.push_back(info(choice).name);
    return DtypeFault{i, fmt::format("'{}' must be {}, not {}", program.names[i],
                                     fmt::join(names, " | "), info(*dtypes[i]).name)};
  }
  return std::nullopt;
}

const Combo* matching_combo(const Program& program, const Dtypes& dtypes) {
  const auto found = std::ranges::find_if(program.combos, [&](const Combo& combo) {
    return std::ranges::all_of(combo, [&](const auto& cell) {
      return dtypes[cell.first].value_or(cell.second) == cell.second;
    });
  });
  return found == program.combos.end() ? nullptr : &*found;
}

void settle_dtypes(const Program& program, Dtypes& dtypes) {
  if (const Combo* combo = matching_combo(program, dtypes)) {
    for (const auto& [tensor, dtype] : *combo) dtypes[tensor] = dtype;
  }
  // A tensor that is absent, or still to be derived, has the dtype of those that follow it.
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    const std::vector<DtypeChoice>& choices = program.tensors[i].dtype;
    if (dtypes[i] && choices.size() == 1 && choices[0].kind == DtypeChoice::Kind::same_as &&
        !dtypes[choices[0].tensor]) {
      dtypes[choices[0].tensor] = dtypes[i];
    }
  }
  for (std::size_t i = 0; i < dtypes.size(); ++i) settle(program, i, dtypes);
}

}  // namespace poolcheck::spec
