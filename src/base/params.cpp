#include "base/params.hpp"

#include <algorithm>

namespace poolcheck {

const Literal& param(const Params& params, std::string_view name) {
  static const Literal none;
  const auto found = std::ranges::find(params, name, &Param::name);
  return found == params.end() ? none : found->value;
}

void set_param(Params& params, std::string_view name, Literal value) {
  std::erase_if(params, [&](const Param& old) { return old.name == name; });
  params.push_back({std::string(name), std::move(value)});
}

std::optional<double> number(const Literal& value) {
  if (const auto* real = value.get<double>()) return *real;
  if (const auto* integer = value.get<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* truth = value.get<bool>()) return *truth ? 1 : 0;
  return std::nullopt;
}

Literal::List items(const Literal& value, std::size_t count) {
  const auto* list = value.get<Literal::List>();
  return list != nullptr ? *list : Literal::List(count, value);
}

std::optional<Shape> integers(const Literal& value, std::size_t count) {
  Shape result;
  for (const Literal& item : items(value, count)) {
    const auto* integer = item.get<std::int64_t>();
    if (integer == nullptr) return std::nullopt;
    result.push_back(*integer);
  }
  if (result.size() != count) return std::nullopt;
  return result;
}

std::int64_t product_over_axes(const Literal& sizes, std::size_t axes) {
  const Literal::List given = items(sizes, 1);
  const Literal each = given.size() == 1 ? given.front() : sizes;
  return element_count(integers(each, axes).value_or(Shape{}));
}

bool is_text(const Literal& value, std::string_view text) {
  const auto* string = value.get<std::string>();
  return string != nullptr && *string == text;
}

bool is_true(const Literal& value) { return value == Literal{true}; }

}  // namespace poolcheck
