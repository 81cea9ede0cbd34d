#pragma once

#include <functional>

namespace poolcheck::gpu {

/// Runs `call`. Around each kernel that it launches, it runs `before` and `after`,
/// with the GPU idle. Those may call CUDA and CUPTI, and throw.
void watch_launches(const std::function<void()>& call, const std::function<void()>& before,
                    const std::function<void()>& after);

}  // namespace poolcheck::gpu
