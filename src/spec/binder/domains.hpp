#pragma once

#include <optional>
#include <vector>

#include "spec/binder/solver.hpp"
#include "spec/expr/evaluate.hpp"
#include "spec/program.hpp"

namespace poolcheck::spec {

/// What each input may hold in one call.
struct Domains {
  std::vector<std::optional<ValueDomain>> of_inputs;
  /// The first input whose domain is empty, breaks a requirement, or cannot be evaluated.
  std::optional<Objection> objection;
};

Domains evaluate_domains(const Program& program, const std::vector<TensorDesc>& inputs,
                         const expr::Slots& slots, expr::Budget& budget);

}  // namespace poolcheck::spec
