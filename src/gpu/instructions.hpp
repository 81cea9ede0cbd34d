#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/disassembly.hpp"
#include "gpu/measure.hpp"

namespace poolcheck::gpu {

struct InstructionCounts {
  cost::Arithmetic total;
  /// For each launch of a kernel. Empty where several launches were counted as one.
  std::vector<std::optional<std::int64_t>> flops;
};

/// Runs the work once with every instruction counted, and joins the counts with the disassembly.
/// `kernels` are its launches of kernels, in order; `in_sequence` says that each may be made to
/// wait for the one before. Throws Error unless each of them was counted.
InstructionCounts count_instructions(const Work& work, const LaunchedCode& code,
                                     std::span<const std::string> kernels, bool in_sequence);

}  // namespace poolcheck::gpu
