#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "spec/expr/syntax.hpp"

namespace poolcheck::spec::expr {

/// Gives a name's slot, if it is in scope. `as_tensor` tells `x.shape` and `x is None` from `x`.
using Lookup = std::function<std::optional<int>(const Node& name, bool as_tensor)>;

struct Unresolved {
  std::vector<const Node*> names;  ///< Not in scope.
  std::vector<Error> misuses;      ///< Unknown functions and attributes, wrong argument counts.
};

/// Ties every name, function and attribute to its slot, in branches not taken too. A tree with
/// anything unresolved must not be evaluated.
Unresolved resolve(Node& root, const Lookup& lookup, Syntax syntax = Syntax::classic);

/// Evaluation reached a name that has no value yet.
struct Unknown : std::exception {
  explicit Unknown(int open_slot) : slot(open_slot) {}
  int slot;
};

using Slots = std::vector<std::optional<Value>>;

/// What a slot holds for a tensor that exists, until its shape is known.
inline Value shapeless_tensor() { return Value(Type::tensor); }
/// Whether the slot is empty, or holds shapeless_tensor().
bool is_pending(const std::optional<Value>& slot);

/// Throws Error or Unknown.
Value evaluate(const Node& root, const Slots& slots, Budget& budget);

}  // namespace poolcheck::spec::expr
