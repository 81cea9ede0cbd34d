#pragma once

#include "base/errors.hpp"
#include "report/result.hpp"
#include "spec/model.hpp"

namespace poolcheck::report {

/// `compare` refused to compare times. Alone, that is wrong usage and not a regression.
inline constexpr std::string_view kDifferentDevices = "different-devices";

/// The note with which `run --changed` names the ops that it had no need to run.
inline constexpr std::string_view kEvidenceCurrent = "evidence-current";

/// Call it on each result of a run, once any shrinking is done. A pass becomes a failure for FLOPs
/// outside the spec's band (`flops-out-of-band`) and, if `strict`, for bytes that do not match
/// (`bytes-mismatch`). Where the spec gives a reason, that becomes the result's `excuse` instead.
void hold_to_spec(CaseResult& result, const spec::CheckSettings& check, bool strict);

/// It passed, or was rejected as it asked to be.
bool passed(const CaseResult& result);
/// Neither passed nor skipped.
bool failed(const CaseResult& result);

/// An error, or a warning of a strict `validate`.
bool fails(const Diagnostic& diagnostic, const Report& report);

/// It comes from `run` or `replay`.
bool runs_kernels(const Report& report);
/// It should have run kernels, and ran none.
bool executed_nothing(const Report& report);

/// The one place that ties a report to an exit status. A failing diagnostic or case fails it, and
/// so does an interruption or having executed nothing.
ExitStatus exit_status(const Report& report);

}  // namespace poolcheck::report
