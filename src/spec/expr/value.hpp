#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::spec::expr {

/// Python's types, as `type` gives them and `isinstance` takes them.
enum class Type : std::uint8_t {
  none,
  boolean,
  integer,
  real,
  string,
  tuple,
  list,
  set,
  range,
  generator,
  tensor,
  type,
};

struct Collection;

/// An immutable Python value that is cheap to copy.
class Value {
 public:
  Value() = default;
  explicit Value(bool flag) : data_(flag) {}
  explicit Value(std::int64_t integer) : data_(integer) {}
  explicit Value(double real) : data_(real) {}
  explicit Value(Type type) : data_(type) {}
  explicit Value(std::string text);
  explicit Value(const Literal& literal);
  Value(Type type, std::vector<Value> items);
  static Value tuple_of(const Shape& shape);
  static Value tensor(const Shape& shape, Dtype dtype);

  [[nodiscard]] Type type() const;
  /// A bool is an int.
  [[nodiscard]] bool is_int() const { return data_.index() == 1 || data_.index() == 2; }
  [[nodiscard]] bool is_number() const { return is_int() || data_.index() == 3; }
  [[nodiscard]] bool is_sequence() const { return type() == Type::tuple || type() == Type::list; }
  [[nodiscard]] bool truthy() const;
  /// How many items it holds at any depth: what it costs to walk.
  [[nodiscard]] std::int64_t weight() const;

  /// Each throws Fault for a value of another type.
  [[nodiscard]] std::int64_t as_int() const;
  [[nodiscard]] double as_real() const;
  [[nodiscard]] long double as_exact() const;  ///< Python compares an int with a float exactly.
  [[nodiscard]] const std::string& as_string() const;
  [[nodiscard]] Type as_type() const;
  [[nodiscard]] const std::vector<Value>& items() const;
  [[nodiscard]] Shape as_shape() const;
  [[nodiscard]] Value tensor_shape() const;
  [[nodiscard]] Dtype tensor_dtype() const;

 private:
  struct Tensor {
    std::shared_ptr<const Collection> shape;
    Dtype dtype;
  };
  template <class T>
  const T& expect(const char* what) const;

  std::variant<std::monostate, bool, std::int64_t, double, Type, std::shared_ptr<const std::string>,
               std::shared_ptr<const Collection>, Tensor>
      data_;
};

/// What Python would raise, or a limit that was passed.
class Fault : public std::runtime_error {
 public:
  explicit Fault(const std::string& message, bool limit = false)
      : std::runtime_error(message), past_limit(limit) {}
  bool past_limit;
};

/// Bounds the work and the memory of evaluation.
class Budget {
 public:
  /// Some ten steps for each of a few hundred thousand adaptive bins; well under a second.
  static constexpr std::int64_t kSteps = 4'000'000;
  /// Throws Fault once the steps are used up.
  void spend(std::int64_t steps);

 private:
  std::int64_t left_ = kSteps;
};

/// Python's `==`.
bool equal(const Value& left, const Value& right);
bool contains(const std::vector<Value>& items, const Value& item);
/// A set of the distinct items.
Value make_set(const std::vector<Value>& items, Budget& budget);
/// Nothing for a tensor or a type. Any collection becomes a list.
std::optional<Literal> to_literal(const Value& value);
/// Python's `repr`, cut short where it is long.
std::string repr(const Value& value);
std::string_view type_name(Type type);

}  // namespace poolcheck::spec::expr
