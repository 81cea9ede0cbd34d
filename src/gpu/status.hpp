#pragma once

#include <cuda_runtime_api.h>
#include <cupti_result.h>

#include <string_view>

namespace poolcheck::gpu {

/// Turn a failed status into gpu::Error, which names the step.
void check(cudaError_t status, std::string_view step);
void check(CUptiResult status, std::string_view step);

cudaDeviceProp current_properties();

}  // namespace poolcheck::gpu

/// Calls a CUDA or CUPTI function, and throws if it fails.
#define POOLCHECK_CALL(function, ...) ::poolcheck::gpu::check(function(__VA_ARGS__), #function)
