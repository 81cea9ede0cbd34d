#pragma once

#include <array>

namespace poolcheck {

/// What NVRTC compiles the built-in kernels with, beside the architecture and CUDA's own headers.
/// Their evidence holds these, so a change here makes it stale.
inline constexpr auto kNvrtcOptions = std::to_array<const char*>({"--std=c++20"});

}  // namespace poolcheck
