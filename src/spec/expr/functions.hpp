#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "spec/expr/value.hpp"

namespace poolcheck::spec::expr {

struct Function {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  bool numeric;  ///< Takes numbers to a number, so `flops` and `bytes` may call it.
  Value (*call)(const std::vector<Value>& arguments, Budget& budget);
};

struct Attribute {
  std::string_view name;  ///< A method's ends in "()".
  Value (*of)(const Value& tensor);
};

/// All that an expression can call, and all that it can ask of a tensor. Each throws Fault.
std::span<const Function> functions();
/// The first of functions(): those of both dialects.
std::span<const Function> general_functions();
std::span<const Attribute> attributes();

/// The type that a bare name such as `int` stands for.
std::optional<Type> type_named(std::string_view name);

}  // namespace poolcheck::spec::expr
