#pragma once

#include <span>
#include <string>

#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// Runs the work once with every instruction counted, and joins the counts with the disassembly.
/// `kernels` are those that it launches. Throws Error unless each of them was counted.
cost::Arithmetic count_instructions(const Work& work, std::span<const std::string> kernels);

}  // namespace poolcheck::gpu
