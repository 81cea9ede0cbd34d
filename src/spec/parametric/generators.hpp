#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "spec/expr/value.hpp"
#include "spec/settings.hpp"

/// What an input's `values` and `requires` can call in TileOPs' parametric dialect.
namespace poolcheck::spec::parametric {

struct Generator {
  std::string_view name;
  std::size_t arguments;
  /// The shape of the result, as an expression in which {0} is the first argument.
  std::string_view shape;
  /// Throws expr::Fault for arguments that it cannot take.
  ValueDomain (*make)(const std::vector<expr::Value>& arguments);
};

struct Requirement {
  std::string_view name;
  std::size_t arguments;
  bool determines;  ///< Other arguments fix the contents, so a kernel need not read them.
  /// `x` is the tensor's contents. An argument that names a tensor is a tuple of its contents.
  bool (*holds)(const Shape& x, const std::vector<expr::Value>& arguments);
};

std::span<const Generator> generators();
std::span<const Requirement> requirements();

}  // namespace poolcheck::spec::parametric
