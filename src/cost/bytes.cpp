#include "cost/bytes.hpp"

#include <algorithm>

namespace poolcheck::cost {
namespace {

constexpr std::int64_t kTolerancePercent = 5;
// DRAM also serves the kernel's code, its constants and page tables: up to 41 KB on an H100.
constexpr std::int64_t kReadAllowance = 64 << 10;
// Semaphores, counters and partial sums. They grow with the problem, so a thousandth of all the
// predicted bytes is allowed too.
constexpr std::int64_t kWriteAllowance = 8 << 10;
constexpr std::int64_t kWriteAllowanceDivisor = 1000;

std::int64_t tolerance(std::int64_t bytes) { return bytes * kTolerancePercent / 100; }

/// A formula that counts only part of the inputs, as for a slice, does not say how that part lies
/// in memory. A kernel that asked for no more than it must have needed each sector that it got.
bool asked_for_only_the_part(const Expected& expected, const Traffic& traffic, std::int64_t reads) {
  return reads < expected.input_bytes && traffic.requested >= reads - tolerance(reads) &&
         traffic.requested <= reads + tolerance(reads);
}

}  // namespace

StreamBytes predicted_sides(const Expected& expected, const Traffic& traffic) {
  const std::int64_t rest =
      std::max<std::int64_t>(expected.predicted.bytes - expected.output_bytes, 0);
  const std::int64_t updated = std::clamp<std::int64_t>(traffic.written - expected.output_bytes, 0,
                                                        std::min(expected.updated_bytes, rest));
  return {rest - updated, expected.output_bytes + updated};
}

std::optional<BytesVerdict> judge_reads(const Expected& expected, const Traffic& traffic) {
  const std::int64_t reads = predicted_sides(expected, traffic).read;
  std::int64_t most = reads + expected.layout_bytes + expected.gather_bytes;
  if (asked_for_only_the_part(expected, traffic, reads)) {
    most = std::max(most, expected.input_bytes);
  }
  if (traffic.read > most + tolerance(most) + kReadAllowance) {
    if (traffic.idle_read > kReadAllowance) return std::nullopt;
    return BytesVerdict::over;
  }
  const std::int64_t least = reads - expected.repeated_bytes;
  return traffic.read < least - tolerance(least) - kReadAllowance ? BytesVerdict::under
                                                                  : BytesVerdict::match;
}

BytesVerdict judge_writes(const Expected& expected, const Traffic& traffic) {
  const std::int64_t writes = predicted_sides(expected, traffic).written;
  std::int64_t allowance = kWriteAllowance + expected.predicted.bytes / kWriteAllowanceDivisor;
  // A bulk store goes out 128 bytes at a time, which count as five sectors if they start within
  // one.
  if (expected.has_ragged_rows) allowance += traffic.written_in_bulk / 5;
  if (traffic.written > writes + tolerance(writes) + allowance) return BytesVerdict::over;
  return traffic.written < writes - tolerance(writes) ? BytesVerdict::under : BytesVerdict::match;
}

}  // namespace poolcheck::cost
