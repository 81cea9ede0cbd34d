// Checking an op that has `check.random`.
#pragma once

#include "check/kernel_call.hpp"

namespace poolcheck::check {

/// The problem with the seed that the case gives it, or else with another. The seed is the param or
/// the input that the spec names, or that of PyTorch's generators.
Problem with_seed(Problem problem, std::uint64_t case_seed, bool another);

/// `other` are the results of the same problem with another seed. Throws UsageError if the spec
/// leaves a result unjudged.
Judge random_judge(const Problem& problem, const Tensors& other);

}  // namespace poolcheck::check
