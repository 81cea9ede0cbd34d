// In a CUDA graph the driver may turn a memcpy or a memset into a kernel of its own. CUPTI records
// that as a kernel, and a report should not.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace poolcheck::gpu {

/// Call it before a graph is instantiated.
void note_graph_copies(cudaGraph_t graph);

/// Instantiating clones each node, and a launch's record names the clone.
void follow_cloned_nodes();

/// "memcpy" or "memset", if the node with this id of CUPTI's is one. Else null.
const char* copy_at_node(std::uint64_t node);

}  // namespace poolcheck::gpu
