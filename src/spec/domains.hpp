#pragma once

#include "spec/expr/evaluate.hpp"
#include "spec/program.hpp"
#include "spec/solver.hpp"

namespace poolcheck::spec {

/// Evaluates what the spec says of an input's values. Gives an objection instead if a bound cannot
/// be evaluated, or if no values of `input` could meet the bounds.
std::optional<Objection> evaluate_domain(const ValueForm& form, const TensorDesc& input,
                                         const expr::Slots& slots, expr::Budget& budget,
                                         ValueDomain& domain);

}  // namespace poolcheck::spec
