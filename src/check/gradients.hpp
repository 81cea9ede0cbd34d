// Backward passes as problems of their own, for `--backward` and for `check.gradient_of`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "check/problem.hpp"

namespace poolcheck::check {

std::optional<std::size_t> index_of(const std::vector<spec::TensorSpec>& tensors,
                                    const std::string& name);

/// The backward pass of a call: from its inputs and drawn gradients of its outputs, to the gradient
/// of each floating input. Nothing if it has no such input or output.
std::optional<Problem> backward_of(const Problem& forward, const cases::Case& item);

/// The call of the forward op that goes with this call of its gradient. Throws harness::Fault.
spec::Binding bind_forward(const spec::OpSpec& op, const Problem& backward);

/// `backward` as autograd computes it: from all of `forward`'s inputs, with no saved tensor. Its
/// outputs are the gradients among `backward`'s. Throws UsageError if another needs judging.
Problem without_saved_tensors(const Problem& backward, const Problem& forward);

}  // namespace poolcheck::check
