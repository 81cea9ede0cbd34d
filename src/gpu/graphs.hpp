// CUPTI counts stores and instructions by patching kernels as they are launched. A CUDA graph that
// has run before keeps its unpatched code, so a fresh instance must be launched in its place.
#pragma once

#include <cuda_runtime_api.h>

#include <set>

#include "gpu/measure.hpp"

namespace poolcheck::gpu {

/// Keeps a copy of every graph that is instantiated from now on, while its instance lives.
void watch_graphs();

/// Notes the graphs that are launched while `trace` runs.
std::set<cudaGraphExec_t> graphs_launched_in(const std::function<void()>& trace);

/// The work, with fresh instances of these graphs in each call. Throws Error if one of them cannot
/// be instantiated again.
Work with_fresh_graphs(const Work& work, const std::set<cudaGraphExec_t>& graphs);

}  // namespace poolcheck::gpu
