#pragma once

#include "check/examine.hpp"

namespace poolcheck::check {

struct Examined {
  report::CaseResult result;
  gpu::Sampler sampler;  ///< Set if it passed: see `examine`.
};

/// Binds and examines one case. Whatever happens to it becomes its result. Call Candidate::finish
/// afterwards.
Examined run_case(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                  Wanted wanted, PhaseTimer& phases);

}  // namespace poolcheck::check
