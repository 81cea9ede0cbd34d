#pragma once

#include <vector>

#include "spec/model.hpp"

namespace poolcheck::ref {
class Reference;
}

namespace poolcheck::author {

/// Holds an op's rules, output shapes and FLOP formula against LibTorch, on small calls on the CPU.
/// An op whose `ref_api` does not resolve gives one note.
std::vector<Diagnostic> check_against_reference(const spec::OpSpec& op);

/// The same against the user's own function. That takes many calls by accident, so the spec may
/// refuse what it takes.
std::vector<Diagnostic> check_against_reference(const spec::OpSpec& op, const ref::Reference& own);

}  // namespace poolcheck::author
