// The values that a case's kernel and reference get.
#pragma once

#include <optional>

#include "cases/case.hpp"
#include "check/candidate.hpp"
#include "check/machine.hpp"
#include "check/problem.hpp"

namespace poolcheck::check {

struct CaseInputs {
  Problem problem;
  /// For `check.gradient_of`: the forward call that the saved tensors came from.
  std::optional<Problem> forward;
};

/// Draws the inputs, passes them through `check.inputs`, and fills in saved tensors. `item.call` is
/// `binding.call`. Throws as `call_python` does.
CaseInputs make_inputs(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                       const spec::Binding& binding);

/// The same call on other values, which are as legal.
CaseInputs make_other_inputs(const Machine& machine, const Candidate& candidate,
                             const cases::Case& item, const spec::Binding& binding);

/// The values with the strides and the offset that `tensor` asks for.
at::Tensor lay_out(const at::Tensor& values, const TensorDesc& tensor);

}  // namespace poolcheck::check
