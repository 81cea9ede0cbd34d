#pragma once

#include <optional>
#include <string>

#include "ops/flops.hpp"
#include "ref/reference.hpp"

namespace poolcheck::author {

/// What LibTorch makes of a call.
struct Reply {
  std::optional<std::string> refusal;
  Tensors outputs;
  ops::FlopRange flops;  ///< Of the ATen calls that it made.
  bool widened = false;  ///< The CPU lacks the call's own dtypes, so it ran in float32.
};

/// Makes the call on constant inputs, but draws those that `check.values` describes. A refusal that
/// comes from the CPU's choice of dtypes, or from the values, is not the op's, so the call is then
/// tried another way.
Reply ask(const spec::OpSpec& op, const ref::Reference& reference, const Call& call,
          at::Device device);

}  // namespace poolcheck::author
