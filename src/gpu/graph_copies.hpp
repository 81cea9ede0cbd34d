// In a CUDA graph the driver may turn a memcpy or a memset into a kernel of its own. CUPTI records
// that as a kernel, with no size, and counts none of its instructions.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <optional>

namespace poolcheck::gpu {

/// Call it before a graph is instantiated.
void note_graph_copies(cudaGraph_t graph);

/// Instantiating clones each node, and a launch's record names the clone.
void follow_cloned_nodes();

struct GraphCopy {
  bool is_memset = false;
  std::int64_t bytes = 0;
};

/// Empty unless the node with this id of CUPTI's is a copy or a memset.
std::optional<GraphCopy> copy_at_node(std::uint64_t node);

}  // namespace poolcheck::gpu
