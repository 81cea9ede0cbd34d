#include "spec/expr/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "spec/expr/operators.hpp"
#include "spec/expr/primitives.hpp"

namespace poolcheck::spec::expr {
namespace {

using Arguments = const std::vector<Value>&;

Value integer(std::int64_t value) { return Value(value); }

bool is_instance(const Value& value, const Value& kind) {
  if (kind.type() == Type::tuple) {
    return std::ranges::any_of(kind.items(),
                               [&](const Value& one) { return is_instance(value, one); });
  }
  return kind.as_type() == Type::integer ? value.is_int() : value.type() == kind.as_type();
}

Value length(Arguments a, Budget&) {
  if (a[0].type() == Type::generator) throw Fault("a generator has no length");
  return integer(a[0].type() == Type::string ? std::ssize(a[0].as_string())
                                             : std::ssize(a[0].items()));
}

template <Relation Better>
Value extreme(Arguments a, Budget& budget) {
  Arguments items = a.size() == 1 ? a[0].items() : a;
  if (items.empty()) throw Fault("an empty sequence has no least or greatest item");
  const Value* best = items.data();
  for (const Value& item : std::span(items).subspan(1)) {
    if (holds(Better, item, *best, budget)) best = &item;
  }
  return *best;
}

Value fold(std::string_view mark, Arguments items, Value total, Budget& budget) {
  for (const Value& item : items) total = apply_binary(mark, total, item, budget);
  return total;
}

Value sum(Arguments a, Budget& budget) {
  return fold("+", a[0].items(), a.size() > 1 ? a[1] : integer(0), budget);
}

Value product(Arguments a, Budget& budget) { return fold("*", a[0].items(), integer(1), budget); }

Value range(Arguments a, Budget& budget) {
  const __int128 start = a.size() > 1 ? a[0].as_int() : 0;
  const __int128 stop = a[a.size() > 1 ? 1 : 0].as_int();
  const __int128 step = a.size() > 2 ? a[2].as_int() : 1;
  if (step == 0) throw Fault("a range's step cannot be 0");
  const auto count = static_cast<std::int64_t>(
      std::clamp<__int128>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0, Budget::kSteps));
  // An item costs more than a step, which keeps the largest range to some tens of megabytes.
  budget.spend(count * 3);
  std::vector<Value> items;
  items.reserve(count);
  for (std::int64_t i = 0; i < count; ++i)
    items.emplace_back(static_cast<std::int64_t>(start + i * step));
  return {Type::range, std::move(items)};
}

template <Type Target>
Value collect(Arguments a, Budget& budget) {
  std::vector<Value> items = a.empty() ? std::vector<Value>() : a[0].items();
  return Target == Type::set ? make_set(items, budget) : Value(Target, std::move(items));
}

Value sorted(Arguments a, Budget& budget) {
  std::vector<Value> items = a[0].items();
  std::ranges::stable_sort(
      items, [&](const Value& x, const Value& y) { return holds(Relation::lt, x, y, budget); });
  return {Type::list, std::move(items)};
}

Value to_real(Arguments a, Budget&) {
  if (a[0].type() != Type::string) return Value(a[0].as_real());
  const std::string& text = a[0].as_string();
  char* stop = nullptr;
  const double real = std::strtod(text.c_str(), &stop);
  if (text.empty() || *stop != '\0') throw Fault(fmt::format("{} is not a number", repr(a[0])));
  return Value(real);
}

Value rounded(const Value& number, double (*how)(double)) {
  return integer(number.is_int() ? number.as_int() : truncated(how(number.as_real())));
}

Value absolute(Arguments a, Budget&) {
  if (!a[0].is_int()) return Value(std::abs(a[0].as_real()));
  return apply_unary(a[0].as_int() < 0 ? "-" : "+", a[0]);
}

Value logarithm(Arguments a, Budget&) {
  if (a[0].as_real() <= 0) throw Fault(fmt::format("{} has no logarithm", repr(a[0])));
  return Value(std::log2(a[0].as_real()));
}

std::optional<Shape> broadcast(Shape left, Shape right) {
  if (left.size() < right.size()) left.swap(right);
  const std::size_t lead = left.size() - right.size();
  for (std::size_t axis = 0; axis < right.size(); ++axis) {
    std::int64_t& size = left[lead + axis];
    if (size == 1) size = right[axis];
    if (right[axis] != 1 && right[axis] != size) return std::nullopt;
  }
  return left;
}

Value broadcast_shapes(Arguments a, Budget&) {
  Shape result;
  for (const Value& shape : a) {
    const std::optional<Shape> joined = broadcast(result, shape.as_shape());
    if (!joined) {
      throw Fault(
          fmt::format("{} and {} do not broadcast", repr(Value::tuple_of(result)), repr(shape)));
    }
    result = *joined;
  }
  return Value::tuple_of(result);
}

Value is_broadcastable_to(Arguments a, Budget&) {
  return Value(broadcast(a[0].as_shape(), a[1].as_shape()) == a[1].as_shape());
}

/// A `dim` argument as a list of axes. None gives none.
Shape axes_given(const Value& dim) {
  if (dim.type() == Type::none) return {};
  return dim.is_int() ? Shape{dim.as_int()} : dim.as_shape();
}

std::int64_t rank_of(const Value& tensor) { return std::ssize(tensor.tensor_shape().items()); }

/// For each axis, whether `dim` names it. A `dim` that names none stands for all.
std::vector<bool> reduced_mask(std::int64_t rank, const Value& dim) {
  const Shape axes = axes_given(dim);
  std::vector<bool> mask(rank, axes.empty());
  for (const std::int64_t axis : axes) {
    if (rank > 0) mask[(axis % rank + rank) % rank] = true;
  }
  return mask;
}

Value reduced_axes(Arguments a, Budget&) {
  const std::vector<bool> mask = reduced_mask(rank_of(a[0]), a[1]);
  std::vector<Value> axes;
  for (std::int64_t axis = 0; axis < std::ssize(mask); ++axis) {
    if (mask[axis]) axes.emplace_back(axis);
  }
  return {Type::set, std::move(axes)};
}

Value reduced_shape(Arguments a, Budget&) {
  const Shape shape = a[0].as_shape();
  const bool keep = a.size() > 2 && a[2].truthy();
  const bool noop = a.size() > 3 && a[3].as_string() == "noop";
  if (noop && a[1].is_sequence() && a[1].items().empty()) return Value::tuple_of(shape);
  const std::vector<bool> mask = reduced_mask(std::ssize(shape), a[1]);
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!mask[axis] || keep) result.push_back(mask[axis] ? 1 : shape[axis]);
  }
  return Value::tuple_of(result);
}

Value dim_range_validity(Arguments a, Budget&) {
  const std::int64_t rank = rank_of(a[0]);
  return Value(std::ranges::all_of(
      axes_given(a[1]), [&](std::int64_t axis) { return axis >= -rank && axis < rank; }));
}

Value dim_uniqueness(Arguments a, Budget&) {
  const std::int64_t given = std::ssize(axes_given(a[1]));
  const std::vector<bool> mask = reduced_mask(rank_of(a[0]), a[1]);
  return Value(given < 2 || std::count(mask.begin(), mask.end(), true) == given);
}

constexpr std::size_t kMany = 1000;

constexpr auto kFunctions = std::to_array<Function>({
    {"isinstance", 2, 2, false,
     [](Arguments a, Budget&) { return Value(is_instance(a[0], a[1])); }},
    {"type", 1, 1, false, [](Arguments a, Budget&) { return Value(a[0].type()); }},
    {"len", 1, 1, false, length},
    {"all", 1, 1, false,
     [](Arguments a, Budget&) { return Value(std::ranges::all_of(a[0].items(), &Value::truthy)); }},
    {"any", 1, 1, false,
     [](Arguments a, Budget&) { return Value(std::ranges::any_of(a[0].items(), &Value::truthy)); }},
    {"sum", 1, 2, false, sum},
    {"product", 1, 1, false, product},
    {"range", 1, 3, false, range},
    {"tuple", 0, 1, false, collect<Type::tuple>},
    {"list", 0, 1, false, collect<Type::list>},
    {"set", 0, 1, false, collect<Type::set>},
    {"sorted", 1, 1, false, sorted},
    {"min", 1, kMany, true, extreme<Relation::lt>},
    {"max", 1, kMany, true, extreme<Relation::gt>},
    {"abs", 1, 1, true, absolute},
    {"bool", 1, 1, true, [](Arguments a, Budget&) { return Value(a[0].truthy()); }},
    {"float", 1, 1, true, to_real},
    {"int", 1, 1, true, [](Arguments a, Budget&) { return rounded(a[0], std::trunc); }},
    {"floor", 1, 1, true, [](Arguments a, Budget&) { return rounded(a[0], std::floor); }},
    {"ceil", 1, 1, true, [](Arguments a, Budget&) { return rounded(a[0], std::ceil); }},
    {"round", 1, 1, true, [](Arguments a, Budget&) { return rounded(a[0], std::nearbyint); }},
    {"log2", 1, 1, true, logarithm},
    {"broadcast_shapes", 0, kMany, false, broadcast_shapes},
    {"is_broadcastable_to", 2, 2, false, is_broadcastable_to},
    {"reduced_axes", 2, 2, false, reduced_axes},
    {"reduced_shape", 2, 4, false, reduced_shape},
    {"dim_range_validity", 2, 2, false, dim_range_validity},
    {"dim_uniqueness", 2, 2, false, dim_uniqueness},
});

Value element_total(const Value& tensor) {
  Budget budget;
  return product({tensor.tensor_shape()}, budget);
}

constexpr auto kAttributes = std::to_array<Attribute>({
    {"shape", [](const Value& t) { return t.tensor_shape(); }},
    {"ndim", [](const Value& t) { return integer(rank_of(t)); }},
    {"dtype", [](const Value& t) { return Value(std::string(info(t.tensor_dtype()).name)); }},
    {"numel()", element_total},
    {"element_size()", [](const Value& t) { return integer(info(t.tensor_dtype()).bytes); }},
});

}  // namespace

std::span<const Function> functions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> rows(kFunctions.begin(), kFunctions.end());
    std::ranges::copy(primitives(), std::back_inserter(rows));
    return rows;
  }();
  return all;
}

std::span<const Function> general_functions() { return kFunctions; }
std::span<const Attribute> attributes() { return kAttributes; }

std::optional<Type> type_named(std::string_view name) {
  for (const Type type : {Type::boolean, Type::integer, Type::real, Type::string, Type::tuple,
                          Type::list, Type::set}) {
    if (type_name(type) == name) return type;
  }
  return std::nullopt;
}

}  // namespace poolcheck::spec::expr
