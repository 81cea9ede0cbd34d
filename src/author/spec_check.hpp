#pragma once

#include <vector>

#include "spec/model.hpp"

namespace poolcheck::author {

/// Holds an op's rules, output shapes and FLOP formula against LibTorch, on small calls on the CPU.
/// An op whose `ref_api` does not resolve gives one note.
std::vector<Diagnostic> check_against_reference(const spec::OpSpec& op);

}  // namespace poolcheck::author
