#pragma once

#include <cuda_runtime_api.h>

namespace poolcheck::gpu {

/// Does a graph's work as plain launches on one stream, each after those that it depends on.
/// Throws Error, with nothing launched, if some node has no plain form.
void launch_nodes(cudaGraph_t graph, cudaStream_t stream);

}  // namespace poolcheck::gpu
