#include "cost/ceilings.hpp"

#include <algorithm>

namespace poolcheck::cost {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {"float64", "float32", "half", "tf32", "tensor16", "fp8", "int8", "other"});

}  // namespace

std::string_view name(ArithmeticKind kind) { return kNames.at(static_cast<std::size_t>(kind)); }

std::optional<ArithmeticKind> parse_arithmetic_kind(std::string_view text) {
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<ArithmeticKind>(found - kNames.begin());
}

std::optional<double> Ceilings::rate(ArithmeticKind kind) const {
  const auto* field = std::ranges::find(kCeilingFields, kind, &CeilingField::kind);
  if (field == kCeilingFields.end() || this->*field->rate <= 0) return std::nullopt;
  return this->*field->rate;
}

}  // namespace poolcheck::cost
