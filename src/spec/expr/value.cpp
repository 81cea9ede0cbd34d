#include "spec/expr/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace poolcheck::spec::expr {

struct Collection {
  Type type;
  std::vector<Value> items;
  std::int64_t weight;
};

namespace {

using CollectionPtr = std::shared_ptr<const Collection>;
using StringPtr = std::shared_ptr<const std::string>;

constexpr std::size_t kLongestRepr = 80;

void append_repr(const Value& value, std::string& out) {
  switch (value.type()) {
    case Type::none:
      out += "None";
      return;
    case Type::boolean:
      out += value.truthy() ? "True" : "False";
      return;
    case Type::integer:
      out += std::to_string(value.as_int());
      return;
    case Type::real:
      out += to_string(Literal{value.as_real()});
      return;
    case Type::string:
      out += "'" + value.as_string().substr(0, kLongestRepr) + "'";
      return;
    case Type::type:
      out += type_name(value.as_type());
      return;
    case Type::tensor:
      out += "a tensor";
      return;
    default:
      break;
  }
  const std::string_view brackets = value.type() == Type::list  ? "[]"
                                    : value.type() == Type::set ? "{}"
                                                                : "()";
  out += brackets[0];
  const char* separator = "";
  for (const Value& item : value.items()) {
    out += std::exchange(separator, ", ");
    if (out.size() > kLongestRepr) {
      out += "...";
      break;
    }
    append_repr(item, out);
  }
  if (value.type() == Type::tuple && value.items().size() == 1) out += ',';
  out += brackets[1];
}

}  // namespace

Value::Value(std::string text) : data_(std::make_shared<const std::string>(std::move(text))) {}

Value::Value(Type type, std::vector<Value> items) {
  std::int64_t weight = 1;
  for (const Value& item : items) weight += item.weight();
  data_ = std::make_shared<const Collection>(Collection{type, std::move(items), weight});
}

Value::Value(const Literal& literal) {
  if (const auto* flag = literal.get<bool>()) data_ = *flag;
  if (const auto* integer = literal.get<std::int64_t>()) data_ = *integer;
  if (const auto* real = literal.get<double>()) data_ = *real;
  if (const auto* text = literal.get<std::string>()) *this = Value(*text);
  if (const auto* list = literal.get<Literal::List>()) {
    *this = Value(Type::list, std::vector<Value>(list->begin(), list->end()));
  }
}

Value Value::tuple_of(const Shape& shape) {
  return {Type::tuple, std::vector<Value>(shape.begin(), shape.end())};
}

Value Value::tensor(const Shape& shape, Dtype dtype) {
  Value result;
  result.data_ = Tensor{std::get<CollectionPtr>(tuple_of(shape).data_), dtype};
  return result;
}

Type Value::type() const {
  // In the variant's order. A collection knows its own type.
  static constexpr Type kTypes[] = {Type::none, Type::boolean, Type::integer, Type::real,
                                    Type::type, Type::string,  Type::tuple,   Type::tensor};
  const Type type = kTypes[data_.index()];
  return type == Type::tuple ? std::get<CollectionPtr>(data_)->type : type;
}

bool Value::truthy() const {
  switch (type()) {
    case Type::none:
      return false;
    case Type::boolean:
      return std::get<bool>(data_);
    case Type::integer:
    case Type::real:
      return as_real() != 0;
    case Type::string:
      return !as_string().empty();
    case Type::type:
    case Type::generator:
      return true;
    case Type::tensor:
      throw Fault("a tensor is neither true nor false");
    default:
      return !items().empty();
  }
}

std::int64_t Value::weight() const {
  if (data_.index() < 5) return 1;
  if (const auto* collection = std::get_if<CollectionPtr>(&data_)) return (*collection)->weight;
  return type() == Type::string ? 1 + std::ssize(as_string()) : 1;
}

template <class T>
const T& Value::expect(const char* what) const {
  if (const auto* found = std::get_if<T>(&data_)) return *found;
  throw Fault(fmt::format("expected {}, not {}", what, repr(*this)));
}

std::int64_t Value::as_int() const {
  if (data_.index() == 3)
    throw Fault(fmt::format("expected an int, not {} ('//' divides to an int)", repr(*this)));
  return data_.index() == 1 ? std::int64_t{std::get<bool>(data_)} : expect<std::int64_t>("an int");
}

double Value::as_real() const {
  return is_int() ? static_cast<double>(as_int()) : expect<double>("a number");
}

long double Value::as_exact() const {
  if (is_int()) return as_int();
  return as_real();
}

const std::string& Value::as_string() const { return *expect<StringPtr>("a string"); }
Type Value::as_type() const { return expect<Type>("a type"); }
const std::vector<Value>& Value::items() const {
  return expect<CollectionPtr>("a sequence")->items;
}
Dtype Value::tensor_dtype() const { return expect<Tensor>("a tensor").dtype; }

Shape Value::as_shape() const {
  Shape shape;
  for (const Value& item : items()) shape.push_back(item.as_int());
  return shape;
}

Value Value::tensor_shape() const {
  Value result;
  result.data_ = expect<Tensor>("a tensor").shape;
  return result;
}

void Budget::spend(std::int64_t steps) {
  if (steps > left_) {
    left_ = 0;
    throw Fault(fmt::format("it takes more than {} steps, which is the limit", kSteps), true);
  }
  left_ -= steps;
}

bool equal(const Value& left, const Value& right) {
  if (left.is_int() && right.is_int()) return left.as_int() == right.as_int();
  if (left.is_number() && right.is_number()) return left.as_exact() == right.as_exact();
  const bool with_none = left.type() == Type::none || right.type() == Type::none;
  if (!with_none && (left.type() == Type::tensor || right.type() == Type::tensor)) {
    throw Fault("a tensor cannot be compared; compare its .shape or .ndim");
  }
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Type::none:
      return true;
    case Type::string:
      return left.as_string() == right.as_string();
    case Type::type:
      return left.as_type() == right.as_type();
    case Type::generator:
      return &left.items() == &right.items();
    case Type::set:
      return left.items().size() == right.items().size() &&
             std::ranges::all_of(left.items(),
                                 [&](const Value& item) { return contains(right.items(), item); });
    default:
      return std::ranges::equal(left.items(), right.items(), equal);
  }
}

bool contains(const std::vector<Value>& items, const Value& item) {
  return std::ranges::any_of(items, [&](const Value& other) { return equal(item, other); });
}

Value make_set(const std::vector<Value>& items, Budget& budget) {
  std::vector<Value> distinct;
  for (const Value& item : items) {
    if (item.type() == Type::list || item.type() == Type::set) {
      throw Fault(fmt::format("a set cannot hold a {}", type_name(item.type())));
    }
    budget.spend((1 + std::ssize(distinct)) * item.weight());
    if (!contains(distinct, item)) distinct.push_back(item);
  }
  return {Type::set, std::move(distinct)};
}

std::optional<Literal> to_literal(const Value& value) {
  switch (value.type()) {
    case Type::none:
      return Literal{};
    case Type::boolean:
      return Literal{value.truthy()};
    case Type::integer:
      return Literal{value.as_int()};
    case Type::real:
      return Literal{value.as_real()};
    case Type::string:
      return Literal{value.as_string()};
    case Type::tensor:
    case Type::type:
      return std::nullopt;
    default:
      Literal::List items;
      for (const Value& item : value.items()) items.push_back(to_literal(item).value_or(Literal{}));
      return Literal{std::move(items)};
  }
}

std::string repr(const Value& value) {
  std::string out;
  append_repr(value, out);
  return out;
}

std::string_view type_name(Type type) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"NoneType", "bool", "int", "float", "str", "tuple", "list",
                                       "set", "range", "generator", "Tensor", "type"});
  return kNames.at(static_cast<std::size_t>(type));
}

}  // namespace poolcheck::spec::expr
