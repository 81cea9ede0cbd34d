// Compiles kernels before they are needed, on every core. NVRTC holds a lock for much of its work,
// so each core gets a process of its own, `poolcheck-compiler`.
#pragma once

#include "gpu/jit.hpp"

namespace poolcheck::gpu {

inline constexpr int kCompilerSocket = 3;

/// Queues a source, so that `compile` finds it in the cache, and returns at once. Its headers must
/// last as long as the process. A failure is left for `compile` to meet and report.
void compile_ahead(const Source& source, int architecture);

/// If that cubin is queued, it goes to the front, and this returns once it has had its turn.
void wait_for_compiler(const std::filesystem::path& cubin);

/// Says whether the instructions of what this thread queues next will be counted. Such a kernel is
/// disassembled ahead too, which would otherwise hold up its measurement.
void expect_counting(bool expected);

}  // namespace poolcheck::gpu
