#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace poolcheck {

enum class Status : std::uint8_t { pass, fail, error, rejected, skipped };

/// Why a case did not pass. docs/reports.md says what each means.
enum class Code : std::uint8_t {
  none,
  // A wrong answer.
  aliased_output,
  bytes_mismatch,
  flops_out_of_band,
  input_modified,
  malformed_output,
  nondeterministic,
  not_rejected,
  out_of_bounds_read,
  out_of_bounds_write,
  stale_address,
  uninitialised_read,
  unsupported,
  unwritten_output,
  wrong_values,
  wrong_when_timed,
  // No answer to judge.
  crash,
  cuda_fault,
  internal_error,
  invalid_case,
  kernel_error,
  launch_failed,
  load_failed,
  measurement_failed,
  out_of_memory,
  reference_disagrees,
  reference_error,
  timeout,
  unavailable,
  unknown_op,
  usage,
  worker_error,
  // The spec refuses the call.
  rejected,  ///< As `roofline` says it.
  rule_violated,
  // Not checked.
  invalid_spec,
  not_run,
  spec_only,
  too_large,
  unbound,
  vacuous,
  waived,
};

/// As reports spell it, such as `wrong-values`. Empty for `none`.
std::string_view to_string(Code code);
std::optional<Code> parse_code(std::string_view name);

/// The status that goes with the code.
Status status_of(Code code);

}  // namespace poolcheck
