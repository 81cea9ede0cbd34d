#include "spec/expr/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <compare>

#include "spec/expr/primitives.hpp"

namespace poolcheck::spec::expr {
namespace {

// Holds the sum, product or quotient of any two int64, so that one check serves them all.
using Wide = __int128;

[[noreturn]] void overflow() { throw Fault("the result does not fit in a 64-bit integer", true); }

[[noreturn]] void unsupported(std::string_view mark, const Value& left, const Value& right) {
  throw Fault(fmt::format("cannot apply '{}' to {} and {}", mark, repr(left), repr(right)));
}

std::int64_t power(std::int64_t base, std::int64_t exponent) {
  if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  std::int64_t result = 1;
  // Any other base overflows within 64 rounds.
  for (; exponent > 0; --exponent) result = narrowed(Wide{result} * base);
  return result;
}

std::int64_t shifted(bool leftwards, std::int64_t value, std::int64_t count) {
  if (count < 0) throw Fault("negative shift count");
  if (!leftwards) return value >> std::min<std::int64_t>(count, 63);
  if (value != 0 && count > 63) overflow();
  return value == 0 ? 0 : narrowed(Wide{value} * (Wide{1} << count));
}

std::int64_t integer_result(std::string_view mark, std::int64_t left, std::int64_t right) {
  const Wide wide = left;
  switch (mark[0]) {
    case '+':
      return narrowed(wide + right);
    case '-':
      return narrowed(wide - right);
    case '*':
      return mark.size() == 2 ? power(left, right) : narrowed(wide * right);
    case '&':
      return left & right;
    case '|':
      return left | right;
    case '^':
      return left ^ right;
    case '<':
    case '>':
      return shifted(mark[0] == '<', left, right);
    default:
      break;
  }
  if (right == 0) throw Fault("division by zero");
  Wide rest = wide % right;
  if (rest != 0 && (rest < 0) != (right < 0)) rest += right;
  return narrowed(mark[0] == '%' ? rest : (wide - rest) / right);
}

double real_power(double base, double exponent) {
  if (base == 0 && exponent < 0) throw Fault("division by zero");
  const double result = std::pow(base, exponent);
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) {
    throw Fault("the power is not a finite real number");
  }
  return result;
}

double real_result(std::string_view mark, double left, double right) {
  if (mark == "+") return left + right;
  if (mark == "-") return left - right;
  if (mark == "*") return left * right;
  if (mark == "**") return real_power(left, right);
  if (right == 0) throw Fault("division by zero");
  if (mark == "/") return left / right;
  // Both come from the exact remainder: floor(1 / 0.1) is 10, but 1 // 0.1 is 9.
  const double rest = std::fmod(left, right);
  const bool wraps = rest != 0 && (rest < 0) != (right < 0);
  if (mark == "%") return rest == 0 ? std::copysign(0.0, right) : rest + (wraps ? right : 0);
  const double quotient = (left - rest) / right - (wraps ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, left / right) : std::ceil(quotient - 0.5);
}

Value number_result(std::string_view mark, const Value& left, const Value& right) {
  const bool bitwise = mark == "&" || mark == "|" || mark == "^";
  if (left.is_int() && right.is_int() && mark != "/" && (mark != "**" || right.as_int() >= 0)) {
    const std::int64_t result = integer_result(mark, left.as_int(), right.as_int());
    const bool flags = left.type() == Type::boolean && right.type() == Type::boolean;
    return bitwise && flags ? Value(result != 0) : Value(result);
  }
  if (bitwise || mark == "<<" || mark == ">>") unsupported(mark, left, right);
  return Value(real_result(mark, left.as_real(), right.as_real()));
}

Value repeated(const Value& sequence, std::int64_t count, Budget& budget) {
  count = sequence.items().empty() ? 0 : std::clamp<std::int64_t>(count, 0, Budget::kSteps);
  budget.spend(count * sequence.weight());
  std::vector<Value> items;
  for (; count > 0; --count) {
    items.insert(items.end(), sequence.items().begin(), sequence.items().end());
  }
  return {sequence.type(), std::move(items)};
}

Value set_result(char mark, const Value& left, const Value& right, Budget& budget) {
  budget.spend(left.weight() * right.weight());
  std::vector<Value> items;
  for (const Value& item : left.items()) {
    if (mark == '|' || contains(right.items(), item) == (mark == '&')) items.push_back(item);
  }
  for (const Value& item : right.items()) {
    if ((mark == '|' || mark == '^') && !contains(left.items(), item)) items.push_back(item);
  }
  return {Type::set, std::move(items)};
}

std::partial_ordering order(const Value& left, const Value& right) {
  if (left.is_int() && right.is_int()) return left.as_int() <=> right.as_int();
  if (left.is_number() && right.is_number()) return left.as_exact() <=> right.as_exact();
  if (left.type() == right.type()) {
    if (left.type() == Type::string) return left.as_string() <=> right.as_string();
    if (left.is_sequence()) {
      const auto [a, b] = std::ranges::mismatch(left.items(), right.items(), equal);
      if (a != left.items().end() && b != right.items().end()) return order(*a, *b);
      return left.items().size() <=> right.items().size();
    }
    if (left.type() == Type::set) {
      const std::size_t shared = std::ranges::count_if(
          left.items(), [&](const Value& item) { return contains(right.items(), item); });
      if (shared == left.items().size() || shared == right.items().size()) {
        return left.items().size() <=> right.items().size();
      }
      return std::partial_ordering::unordered;
    }
  }
  throw Fault(fmt::format("cannot order {} and {}", repr(left), repr(right)));
}

bool identical(const Value& left, const Value& right) {
  return left.type() == right.type() && equal(left, right);
}

bool is_member(const Value& item, const Value& whole) {
  if (whole.type() != Type::string) return contains(whole.items(), item);
  return whole.as_string().find(item.as_string()) != std::string::npos;
}

const std::vector<Value>& indexable(const Value& sequence) {
  if (sequence.is_sequence() || sequence.type() == Type::range) return sequence.items();
  throw Fault(fmt::format("cannot index {}", repr(sequence)));
}

}  // namespace

Value apply_unary(std::string_view mark, const Value& operand) {
  if (mark == "not") return Value(!operand.truthy());
  if (mark == "~") return Value(~operand.as_int());
  const int sign = mark == "-" ? -1 : 1;
  if (operand.is_int()) return Value(narrowed(Wide{operand.as_int()} * sign));
  return Value(operand.as_real() * sign);
}

Value apply_binary(std::string_view mark, const Value& left, const Value& right, Budget& budget) {
  if (left.is_number() && right.is_number()) return number_result(mark, left, right);
  if (mark == "*" && left.is_sequence() && right.is_int()) {
    return repeated(left, right.as_int(), budget);
  }
  if (mark == "*" && left.is_int() && right.is_sequence()) {
    return repeated(right, left.as_int(), budget);
  }
  if (left.type() != right.type()) unsupported(mark, left, right);
  budget.spend(left.weight() + right.weight());
  if (mark == "+" && left.type() == Type::string)
    return Value(left.as_string() + right.as_string());
  if (mark == "+" && left.is_sequence()) {
    std::vector<Value> items = left.items();
    items.insert(items.end(), right.items().begin(), right.items().end());
    return {left.type(), std::move(items)};
  }
  if (left.type() == Type::set && (mark == "|" || mark == "&" || mark == "-" || mark == "^")) {
    return set_result(mark[0], left, right, budget);
  }
  unsupported(mark, left, right);
}

bool holds(Relation relation, const Value& left, const Value& right, Budget& budget) {
  // Sets are searched item by item.
  const bool quadratic = left.type() == Type::set && right.type() == Type::set;
  budget.spend(quadratic ? left.weight() * right.weight() : left.weight() + right.weight());
  switch (relation) {
    case Relation::eq:
      return equal(left, right);
    case Relation::ne:
      return !equal(left, right);
    case Relation::lt:
      return std::is_lt(order(left, right));
    case Relation::le:
      return std::is_lteq(order(left, right));
    case Relation::gt:
      return std::is_gt(order(left, right));
    case Relation::ge:
      return std::is_gteq(order(left, right));
    case Relation::is:
      return identical(left, right);
    case Relation::is_not:
      return !identical(left, right);
    case Relation::in:
      return is_member(left, right);
    default:
      return !is_member(left, right);
  }
}

Value item_at(const Value& sequence, const Value& index) {
  const std::vector<Value>& items = indexable(sequence);
  const std::int64_t at = index.as_int();
  if (at < -std::ssize(items) || at >= std::ssize(items)) {
    throw Fault(fmt::format("index {} is out of range for {}", at, repr(sequence)));
  }
  return items[at < 0 ? at + std::ssize(items) : at];
}

Value slice_of(const Value& sequence, const Value& start, const Value& stop, const Value& step) {
  const std::vector<Value>& items = indexable(sequence);
  const std::int64_t size = std::ssize(items);
  const std::int64_t stride = step.type() == Type::none ? 1 : step.as_int();
  if (stride == 0) throw Fault("a slice's step cannot be 0");
  const std::int64_t low = stride > 0 ? 0 : -1;
  const std::int64_t high = size + low;
  const auto bound = [&](const Value& given, std::int64_t otherwise) {
    if (given.type() == Type::none) return otherwise;
    return std::clamp(given.as_int() + (given.as_int() < 0 ? size : 0), low, high);
  };
  const std::int64_t end = bound(stop, stride > 0 ? high : low);
  std::vector<Value> taken;
  for (Wide at = bound(start, stride > 0 ? low : high); stride > 0 ? at < end : at > end;
       at += stride) {
    taken.push_back(items[static_cast<std::size_t>(at)]);
  }
  return {sequence.type(), std::move(taken)};
}

std::int64_t truncated(double real) {
  if (!std::isfinite(real)) throw Fault(fmt::format("{} is not finite", real));
  if (real >= 0x1p63 || real < -0x1p63) overflow();
  return static_cast<std::int64_t>(real);
}

}  // namespace poolcheck::spec::expr
