#pragma once

#include "check/candidate.hpp"
#include "check/kernel_call.hpp"
#include "report/result.hpp"

namespace poolcheck::check {

/// Times a call that has been verified, beside its baseline and its floor; reads its counters; and
/// holds the readings against the spec.
void measure(const Machine& machine, const Candidate& candidate, KernelCall& call,
             report::CaseResult& result);

}  // namespace poolcheck::check
