// In a CUDA graph the driver may turn a memcpy or a memset into a kernel of its own. CUPTI records
// that as a kernel, with no size, and counts none of its instructions.
#pragma once

#include <cstdint>
#include <optional>

namespace poolcheck::gpu {

/// Notes the copies and memsets of every graph that is instantiated from now on.
void watch_graphs();

struct GraphCopy {
  bool is_memset = false;
  std::int64_t bytes = 0;
};

/// Empty unless the node with this id of CUPTI's is a copy or a memset.
std::optional<GraphCopy> copy_at_node(std::uint64_t node);

}  // namespace poolcheck::gpu
