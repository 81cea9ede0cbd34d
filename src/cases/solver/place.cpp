#include "cases/solver/place.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/params.hpp"

namespace poolcheck::cases {
namespace {

/// The param, the symbol or the item of one. Null if there is none.
template <class CallType>
auto* literal_at(CallType& call, const Place& place) {
  auto& named = place.owner == Place::Owner::param ? call.params : call.symbols;
  auto* whole = place.index < named.size() ? &named[place.index].value : nullptr;
  if (whole == nullptr || place.item == Place::kWhole) return whole;
  auto* list = std::get_if<Literal::List>(&whole->value);
  return list != nullptr && place.item < std::ssize(*list) ? &(*list)[place.item] : nullptr;
}

void apply(TensorDesc& input, int item, const Literal& value) {
  if (item == Place::kPresence) {
    input.present = is_true(value);
  } else if (item == Place::kDtype) {
    input.dtype = parse_dtype(*value.get<std::string>()).value_or(input.dtype);
    return;
  } else if (item == Place::kWhole) {
    const auto* sizes = value.get<Literal::List>();
    if (sizes == nullptr) return;
    input.shape = poolcheck::integers(value, sizes->size()).value_or(input.shape);
  } else if (const auto* size = value.get<std::int64_t>(); size && item < std::ssize(input.shape)) {
    input.shape[item] = *size;
  }
  input.strides.clear();
}

}  // namespace

Literal value_at(const Call& call, const Place& place) {
  if (place.owner != Place::Owner::input) {
    const Literal* value = literal_at(call, place);
    return value == nullptr ? Literal{} : *value;
  }
  const TensorDesc& input = call.inputs.at(place.index);
  if (place.item == Place::kPresence) return {input.present};
  if (!input.present) return {};
  if (place.item == Place::kDtype) return {std::string(info(input.dtype).name)};
  if (place.item == Place::kWhole) return integers(input.shape);
  return place.item < std::ssize(input.shape) ? integer(input.shape[place.item]) : Literal{};
}

void apply(Call& call, const Edit& edit) {
  if (edit.place.owner == Place::Owner::input) {
    apply(call.inputs.at(edit.place.index), edit.place.item, edit.value);
  } else if (Literal* value = literal_at(call, edit.place)) {
    *value = edit.value;
  }
}

const Tie* tie_with(const std::vector<Tie>& ties, const Place& place) {
  const auto found = std::ranges::find_if(
      ties, [&](const Tie& tie) { return std::ranges::count(tie, place) > 0; });
  return found == ties.end() ? nullptr : &*found;
}

Literal integers(const std::vector<std::int64_t>& values) {
  Literal::List items(values.size());
  std::ranges::transform(values, items.begin(), integer);
  return {std::move(items)};
}

}  // namespace poolcheck::cases
