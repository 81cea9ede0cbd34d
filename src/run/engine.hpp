#pragma once

#include "base/errors.hpp"
#include "report/result.hpp"
#include "run/observer.hpp"
#include "run/request.hpp"

namespace poolcheck::run {

struct Outcome {
  report::Report report;
  ExitStatus status = ExitStatus::passed;
};

/// Plans the cases, runs them with each kernel, shrinks the failures and records the evidence.
/// From when the first worker has started, Ctrl-C only ends the run early. Throws UsageError or
/// Unavailable if it cannot begin.
Outcome run_request(const Request& request, Observer& observer);

}  // namespace poolcheck::run
