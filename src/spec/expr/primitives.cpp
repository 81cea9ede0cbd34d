#include "spec/expr/primitives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/number_format.hpp"
#include "spec/expr/operators.hpp"

namespace poolcheck::spec::expr {
namespace {

using Arguments = const std::vector<Value>&;
using Wide = __int128;

Value general(std::string_view name, Arguments a, Budget& budget) {
  return std::ranges::find(general_functions(), name, &Function::name)->call(a, budget);
}

/// `max(items, default)`. Two numbers are compared, as in Python.
Value extreme_or(std::string_view name, Arguments a, Budget& budget) {
  if (a[0].is_number()) return general(name, a, budget);
  return a[0].items().empty() ? a[1] : general(name, {a[0]}, budget);
}

Value per_axis(Arguments a, Budget&) {
  if (a[0].is_sequence() && std::ssize(a[0].items()) != a[2].as_int())
    throw Fault(fmt::format("{} does not have {} items", repr(a[0]), a[2].as_int()));
  Value value = a[0].is_sequence() ? item_at(a[0], a[1]) : a[0];
  if (value.type() == Type::none && a.size() > 3) value = a[3];
  return Value(value.as_int());
}

/// The arguments are the length, kernel size, stride, padding and dilation.
std::int64_t window_count(Arguments a, bool round_up) {
  const Wide length = a[0].as_int();
  const std::int64_t stride = a[2].as_int();
  const Wide padding = a[3].as_int();
  const Wide room = length + 2 * padding - a[4].as_int() * (Wide{a[1].as_int()} - 1) - 1;
  const Wide steps =
      round_up ? ceil_div(narrowed(room), stride) : -Wide{ceil_div(narrowed(-room), stride)};
  const bool starts_in_padding = round_up && steps * stride >= length + padding;
  return narrowed(starts_in_padding ? steps : steps + 1);
}

/// A `dim` argument as axes from 0. Nothing if one is out of range. Rank 0 has one axis here.
std::optional<Shape> normalized_axes(const Value& dim, std::int64_t rank) {
  rank = std::max<std::int64_t>(rank, 1);
  Shape axes = dim.type() == Type::none ? Shape{}
               : dim.is_int()           ? Shape{dim.as_int()}
                                        : dim.as_shape();
  for (std::int64_t& axis : axes) {
    if (axis < -rank || axis >= rank) return std::nullopt;
    if (axis < 0) axis += rank;
  }
  return axes;
}

Shape required_axes(const Value& dim, std::int64_t rank) {
  if (std::optional<Shape> axes = normalized_axes(dim, rank)) return std::move(*axes);
  throw Fault(fmt::format("{} is out of range for rank {}", repr(dim), rank));
}

Value unique_axes(Arguments a, Budget&) {
  if (!a[0].is_sequence()) return Value(true);
  Shape axes = required_axes(a[0], a[1].as_int());
  std::ranges::sort(axes);
  return Value(std::ranges::adjacent_find(axes) == axes.end());
}

Value reduced(Arguments a, Budget& budget) {
  const bool none_named = required_axes(a[1], std::ssize(a[0].items())).empty();
  if (none_named && a[1].is_sequence() && a[3].as_string() == "reject")
    throw Fault("the list of axes is empty");
  return general("reduced_shape", a, budget);
}

Value concat(Arguments a, Budget&) {
  if (a[0].items().empty() || a[0].items()[0].items().empty())
    throw Fault("there is no axis to join along");
  Shape joined = a[0].items()[0].as_shape();
  const std::int64_t axis = required_axes(Value(a[1].as_int()), std::ssize(joined))[0];
  for (const Value& next : std::span(a[0].items()).subspan(1)) {
    Shape shape = next.as_shape();
    if (shape.size() == joined.size())
      joined[axis] = shape[axis] = narrowed(Wide{joined[axis]} + shape[axis]);
    if (shape != joined) throw Fault(fmt::format("{} differ in another axis", repr(a[0])));
  }
  return Value::tuple_of(joined);
}

Value repeat(Arguments a, Budget& budget) {
  if (a[1].as_int() < 0) throw Fault("the count is negative");
  budget.spend(a[1].as_int());
  return Value::tuple_of(Shape(a[1].as_int(), a[0].as_int()));
}

const DtypeInfo& dtype_of(const Value& name) {
  if (const std::optional<Dtype> dtype = parse_dtype(name.as_string())) return info(*dtype);
  throw Fault(fmt::format("there is no dtype {}", repr(name)));
}

Value category(Arguments a, Budget&) {
  // In the order of DtypeKind.
  constexpr auto kNames = std::to_array<std::string_view>({"bool", "int", "float", "complex"});
  const Type type = a[0].type();
  if (a[0].is_number()) return Value(std::string(type_name(type)));
  return Value(std::string(kNames.at(static_cast<std::size_t>(dtype_of(a[0]).kind))));
}

/// The dtype that PyTorch gives a sum of two tensors.
Dtype promoted(const DtypeInfo& left, const DtypeInfo& right) {
  if (left.dtype == right.dtype) return left.dtype;
  for (const DtypeInfo* side : {&left, &right}) {
    if (side->kind == DtypeKind::complex || (side->kind == DtypeKind::floating && side->bytes == 1))
      throw Fault(fmt::format("{} and {} do not promote", left.name, right.name));
  }
  if (left.kind != right.kind) return (left.kind > right.kind ? left : right).dtype;
  if (left.bytes != right.bytes) return (left.bytes > right.bytes ? left : right).dtype;
  return left.kind == DtypeKind::integer ? Dtype::int16 : Dtype::float32;
}

Value promote(Arguments a, Budget&) {
  Dtype result = dtype_of(item_at(a[0], Value(std::int64_t{0}))).dtype;
  for (const Value& name : a[0].items()) result = promoted(info(result), dtype_of(name));
  return Value(std::string(info(result).name));
}

/// Whether PyTorch converts the scalar to the dtype without an overflow.
Value representable(Arguments a, Budget&) {
  const DtypeInfo& dtype = dtype_of(a[1]);
  const long double value = a[0].as_exact();
  if (dtype.kind == DtypeKind::boolean) return Value(true);
  if (dtype.kind == DtypeKind::integer) {
    const auto [least, most] = integer_range(dtype.dtype);
    // A negative integer wraps around.
    const bool wraps = dtype.dtype == Dtype::uint8 && a[0].is_int();
    return Value(value >= (wraps ? -most : least) && value <= most);
  }
  if (std::isinf(value)) return Value(has_infinity(dtype.dtype));
  return Value(std::isnan(value) || std::abs(value) <= float_format(dtype.dtype).max);
}

/// The rows that a layout holds for `a[1]` rows and `a[2]` experts.
Value moe_capacity(Arguments a, Budget&) {
  const Wide experts = a[2].as_int();
  if (field_of(a[0], "kind").as_string() == "masked")
    return Value(narrowed(experts * field_of(a[0], "max_m").as_int()));
  if (field_of(a[0], "packing").as_string() != "aligned") return a[1];
  const std::int64_t alignment = field_of(a[0], "alignment").as_int();
  const std::int64_t padded = narrowed(a[1].as_int() + experts * (Wide{alignment} - 1));
  return Value(narrowed(Wide{ceil_div(padded, alignment)} * alignment));
}

/// The n > 0 with n * n + 2 * n equal to the argument.
Value mhc_expansion(Arguments a, Budget&) {
  const Wide n = std::llround(std::sqrt(std::max(a[0].as_exact() + 1, 0.0L))) - 1;
  if (n <= 0 || n * n + 2 * n != a[0].as_int())
    throw Fault(fmt::format("{} is not n * n + 2 * n for any positive n", repr(a[0])));
  return Value(narrowed(n));
}

constexpr auto kPrimitives = std::to_array<Function>({
    {"prod", 1, 1, false, [](Arguments a, Budget& b) { return general("product", a, b); }},
    {"broadcast", 1, 1000, false,
     [](Arguments a, Budget& b) { return general("broadcast_shapes", a, b); }},
    {"per_axis", 3, 4, false, per_axis},
    {"ceil_div", 2, 2, true,
     [](Arguments a, Budget&) { return Value(ceil_div(a[0].as_int(), a[1].as_int())); }},
    {"conv.out", 5, 5, true, [](Arguments a, Budget&) { return Value(window_count(a, false)); }},
    {"pool.out", 6, 6, true,
     [](Arguments a, Budget&) {
       return Value(std::max<std::int64_t>(window_count(a, a[5].truthy()), 0));
     }},
    {"valid_axes", 2, 2, false,
     [](Arguments a, Budget&) { return Value(normalized_axes(a[0], a[1].as_int()).has_value()); }},
    {"unique_axes", 2, 2, false, unique_axes},
    {"reduced", 4, 4, false, reduced},
    {"concat", 2, 2, false, concat},
    {"repeat", 2, 2, false, repeat},
    {"balanced_sizes", 2, 2, false,
     [](Arguments a, Budget& b) {
       return Value::tuple_of(balanced_sizes(a[0].as_int(), a[1].as_int(), b));
     }},
    {"coalesce_dtype", 2, 2, false,
     [](Arguments a, Budget&) { return a[a[0].type() == Type::none ? 1 : 0]; }},
    {"promote_int_to_float", 1, 1, false,
     [](Arguments a, Budget&) {
       return dtype_of(a[0]).kind == DtypeKind::integer ? Value(std::string("float32")) : a[0];
     }},
    {"promote", 1, 1, false, promote},
    {"category", 1, 1, false, category},
    {"representable", 2, 2, false, representable},
    {"moe.capacity", 3, 3, false, moe_capacity},
    {"mhc.expansion", 1, 1, true, mhc_expansion},
    {"rope.yarn_cache_rows", 2, 2, true,
     [](Arguments a, Budget&) {
       return Value(truncated(std::ceil(a[0].as_real() * a[1].as_real())));
     }},
    // The reader writes these for `max(s, default=d)`, `v.field` and a param that may be a list.
    {"_max_or", 2, 2, false, [](Arguments a, Budget& b) { return extreme_or("max", a, b); }},
    {"_min_or", 2, 2, false, [](Arguments a, Budget& b) { return extreme_or("min", a, b); }},
    {"_field", 2, 2, false, [](Arguments a, Budget&) { return field_of(a[0], a[1].as_string()); }},
    {"_as_tuple", 1, 1, false,
     [](Arguments a, Budget&) {
       return a[0].is_sequence() ? Value(Type::tuple, a[0].items()) : a[0];
     }},
});

}  // namespace

std::span<const Function> primitives() { return kPrimitives; }

Value field_of(const Value& value, std::string_view name) {
  // A mapping is a list of [key, value] pairs.
  const auto part = [](const Value& pair, std::int64_t i) { return item_at(pair, Value(i)); };
  if (!value.is_sequence() || value.items().size() != 1)
    throw Fault(fmt::format("{} is not one constructor with its fields", repr(value)));
  const Value& constructor = value.items()[0];
  if (name == "kind") return part(constructor, 0);
  const Value fields = part(constructor, 1);
  for (const Value& field : fields.is_sequence() ? fields.items() : std::span<const Value>()) {
    if (part(field, 0).as_string() == name) return part(field, 1);
  }
  throw Fault(fmt::format("{} has no field '{}'", repr(part(constructor, 0)), name));
}

std::int64_t ceil_div(std::int64_t dividend, std::int64_t divisor) {
  if (divisor <= 0) throw Fault(fmt::format("the divisor must be positive, not {}", divisor));
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}

Shape balanced_sizes(std::int64_t total, std::int64_t count, Budget& budget) {
  if (count <= 0 || total < 0)
    throw Fault(fmt::format("{} cannot be split into {} sizes", total, count));
  budget.spend(count);
  Shape sizes(count, total / count);
  for (std::int64_t i = 0; i < total % count; ++i) ++sizes[i];
  return sizes;
}

std::int64_t narrowed(__int128 value) {
  if (value != static_cast<std::int64_t>(value))
    throw Fault("the result does not fit in a 64-bit integer", true);
  return static_cast<std::int64_t>(value);
}

}  // namespace poolcheck::spec::expr
