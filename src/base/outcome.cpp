#include "base/outcome.hpp"

#include <algorithm>
#include <array>

namespace poolcheck {
namespace {

struct Row {
  Code code;
  std::string_view name;
  Status status;
};

constexpr auto kCodes = std::to_array<Row>({
    {Code::none, "", Status::pass},
    {Code::aliased_output, "aliased-output", Status::fail},
    {Code::bytes_mismatch, "bytes-mismatch", Status::fail},
    {Code::flops_out_of_band, "flops-out-of-band", Status::fail},
    {Code::input_modified, "input-modified", Status::fail},
    {Code::malformed_output, "malformed-output", Status::fail},
    {Code::nondeterministic, "nondeterministic", Status::fail},
    {Code::not_rejected, "not-rejected", Status::fail},
    {Code::out_of_bounds_read, "out-of-bounds-read", Status::fail},
    {Code::out_of_bounds_write, "out-of-bounds-write", Status::fail},
    {Code::stale_address, "stale-address", Status::fail},
    {Code::uninitialised_read, "uninitialised-read", Status::fail},
    {Code::unsupported, "unsupported", Status::fail},
    {Code::unwritten_output, "unwritten-output", Status::fail},
    {Code::wrong_values, "wrong-values", Status::fail},
    {Code::wrong_when_timed, "wrong-when-timed", Status::fail},
    {Code::crash, "crash", Status::error},
    {Code::cuda_fault, "cuda-fault", Status::error},
    {Code::internal_error, "internal-error", Status::error},
    {Code::invalid_case, "invalid-case", Status::error},
    {Code::kernel_error, "kernel-error", Status::error},
    {Code::launch_failed, "launch-failed", Status::error},
    {Code::load_failed, "load-failed", Status::error},
    {Code::measurement_failed, "measurement-failed", Status::error},
    {Code::out_of_memory, "out-of-memory", Status::error},
    {Code::reference_disagrees, "reference-disagrees", Status::error},
    {Code::reference_error, "reference-error", Status::error},
    {Code::timeout, "timeout", Status::error},
    {Code::unavailable, "unavailable", Status::error},
    {Code::unknown_op, "unknown-op", Status::error},
    {Code::usage, "usage", Status::error},
    {Code::worker_error, "worker-error", Status::error},
    {Code::rejected, "rejected", Status::rejected},
    {Code::rule_violated, "rule-violated", Status::rejected},
    {Code::invalid_spec, "invalid-spec", Status::skipped},
    {Code::not_run, "not-run", Status::skipped},
    {Code::spec_only, "spec-only", Status::skipped},
    {Code::too_large, "too-large", Status::skipped},
    {Code::unbound, "unbound", Status::skipped},
    {Code::vacuous, "vacuous", Status::skipped},
    {Code::waived, "waived", Status::skipped},
});

const Row& row_of(Code code) { return *std::ranges::find(kCodes, code, &Row::code); }

}  // namespace

std::string_view to_string(Code code) { return row_of(code).name; }

std::optional<Code> parse_code(std::string_view name) {
  const auto* row = std::ranges::find(kCodes, name, &Row::name);
  return row == kCodes.end() ? std::nullopt : std::optional(row->code);
}

Status status_of(Code code) { return row_of(code).status; }

}  // namespace poolcheck
