#pragma once

#include "cost/assess.hpp"

namespace poolcheck::cost {

/// The formula's bytes, as reads and writes. A formula does not say how much of an input that is
/// updated in place is written, so within that input's size the kernel's writes decide.
StreamBytes predicted_sides(const Expected& expected, const Traffic& traffic);

/// Empty if they are over while other work on the GPU reads DRAM too.
std::optional<BytesVerdict> judge_reads(const Expected& expected, const Traffic& traffic);
BytesVerdict judge_writes(const Expected& expected, const Traffic& traffic);

}  // namespace poolcheck::cost
