#pragma once

#include "cases/case.hpp"
#include "check/candidate.hpp"
#include "check/machine.hpp"
#include "check/phase_timer.hpp"
#include "gpu/measure.hpp"
#include "report/result.hpp"
#include "spec/bind.hpp"

namespace poolcheck::check {

struct Wanted {
  bool values = false;  ///< The kernel's results, written out.
  bool measure = false;
  bool declared = false;  ///< The user asked for this very call, in the spec or with flags.
};

/// Runs and judges a call that the spec accepts, then measures it if it is right. Fills in the
/// result as it goes. Throws harness::Fault for every way of not passing, OutOfMemory aside.
/// The sampler times the kernel again, until Candidate::finish; `phases` must outlive it.
gpu::Sampler examine(const Machine& machine, const Candidate& candidate, const cases::Case& item,
                     const spec::Binding& binding, Wanted wanted, PhaseTimer& phases,
                     report::CaseResult& result);

/// Calls the kernel as `examine` would first, and judges nothing.
void warm_up(const Machine& machine, const Candidate& candidate, const cases::Case& item,
             const spec::Binding& binding);

/// The case with its inputs' values and the reference's answer written out.
cases::Case write_out(const Machine& machine, const Candidate& candidate, cases::Case item,
                      const spec::Binding& binding);

}  // namespace poolcheck::check
