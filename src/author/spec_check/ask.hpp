#pragma once

#include <optional>
#include <string>

#include "ref/reference.hpp"

namespace poolcheck::author {

/// What LibTorch makes of a call.
struct Reply {
  std::optional<std::string> refusal;
  Tensors outputs;
  bool widened = false;  ///< The CPU lacks the call's own dtypes, so it ran in float32.
};

/// Makes the call on constant inputs. A refusal that comes from the CPU's choice of dtypes, or from
/// the values, is not the op's, so the call is then tried another way.
Reply ask(const spec::OpSpec& op, const ref::Reference& reference, const Call& call,
          at::Device device);

/// Whether `ref_api` is a Python function that raises before it reaches LibTorch. The op has a
/// workload with a dtype.
bool python_refuses(const spec::OpSpec& op, const ref::Reference& reference, const Call& call);

}  // namespace poolcheck::author
