#pragma once

#include <memory>
#include <string>
#include <vector>

#include "protocol/python.hpp"
#include "ref/reference.hpp"
#include "spec/bind.hpp"

namespace poolcheck::check {

/// A call of an op, with its data.
struct Problem {
  std::shared_ptr<const spec::OpSpec> op;
  spec::Binding binding;
  Tensors inputs;  ///< With the strides and the offsets that the call asks for.
  /// Whether the inputs may hold any values. If not, the harness cannot make up a decoy.
  bool any_values = true;
  Tensors decoys;               ///< A second set of inputs, or none.
  protocol::Configure options;  ///< For a Python kernel.

  /// Whether the spec promises nothing of this output or written input.
  [[nodiscard]] bool ignores(const std::string& name) const {
    const auto rule = op->check.rules.find(name);
    return rule != op->check.rules.end() && rule->second == "ignore";
  }
};

inline std::vector<TensorDesc> results_of(const Problem& problem) {
  return ref::results_of(*problem.op, problem.binding);
}

/// For an op of the specs, which outlive every problem.
inline std::shared_ptr<const spec::OpSpec> borrowed(const spec::OpSpec& op) {
  return {std::shared_ptr<void>(), &op};
}

}  // namespace poolcheck::check
