// CUPTI counts stores and instructions by patching kernels as they are launched, which it cannot do
// inside a CUDA graph. So while a call is counted, its graphs' nodes are launched one by one.
#pragma once

#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// Keeps a copy of every graph that is instantiated from now on, while its instance lives.
void watch_graphs();

/// Whether a graph is launched while `trace` runs.
bool launches_graphs(const std::function<void()>& trace);

/// The same work, with plain launches in the place of each graph. Its call throws Error for a graph
/// that has no such form.
Work without_graphs(const Work& work);

}  // namespace poolcheck::gpu
