#include "gpu/graph_nodes.hpp"

#include <cuda.h>

#include <functional>
#include <set>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

using NodeLaunch = std::function<void(cudaStream_t)>;

/// The runtime knows only the kernels that it loaded itself, and the driver is not linked.
template <class Function>
void call_driver(const char* name, auto... arguments) {
  void* address = nullptr;
  POOLCHECK_CALL(cudaGetDriverEntryPointByVersion, name, &address, CUDA_VERSION / 1000 * 1000,
                 cudaEnableLegacyStream, nullptr);
  const CUresult status = address == nullptr ? CUDA_ERROR_NOT_FOUND
                                             : reinterpret_cast<Function*>(address)(arguments...);
  check(static_cast<cudaError_t>(status), name);
}

#define POOLCHECK_DRIVER(function, ...) call_driver<decltype(function)>(#function, __VA_ARGS__)

NodeLaunch kernel_launch(cudaGraphNode_t node) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  POOLCHECK_DRIVER(cuGraphKernelNodeGetParams, node, &kernel);
  std::vector<CUlaunchAttribute> attributes;
  for (const auto id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{.id = id};
    POOLCHECK_DRIVER(cuGraphKernelNodeGetAttribute, node, id, &attribute.value);
    const bool is_set = id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0
                                                              : attribute.value.clusterDim.x != 0;
    if (is_set) attributes.push_back(attribute);
  }
  return [kernel, attributes](cudaStream_t stream) mutable {
    const CUlaunchConfig config{kernel.gridDimX,       kernel.gridDimY,
                                kernel.gridDimZ,       kernel.blockDimX,
                                kernel.blockDimY,      kernel.blockDimZ,
                                kernel.sharedMemBytes, stream,
                                attributes.data(),     static_cast<unsigned>(attributes.size())};
    auto* const function =
        kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern);
    POOLCHECK_DRIVER(cuLaunchKernelEx, &config, function, kernel.kernelParams,
                     kernel.kernelParams == nullptr ? kernel.extra : nullptr);
  };
}

NodeLaunch copy_launch(cudaGraphNode_t node) {
  cudaMemcpy3DParms copy{};
  POOLCHECK_CALL(cudaGraphMemcpyNodeGetParams, node, &copy);
  return [copy](cudaStream_t stream) {
    // A copy of one row comes with no pitch, which the general call refuses.
    if (copy.srcPtr.ptr != nullptr && copy.dstPtr.ptr != nullptr &&
        copy.extent.height * copy.extent.depth == 1 && copy.srcPos.y + copy.srcPos.z == 0 &&
        copy.dstPos.y + copy.dstPos.z == 0) {
      POOLCHECK_CALL(cudaMemcpyAsync, static_cast<char*>(copy.dstPtr.ptr) + copy.dstPos.x,
                     static_cast<const char*>(copy.srcPtr.ptr) + copy.srcPos.x, copy.extent.width,
                     cudaMemcpyDefault, stream);
    } else {
      POOLCHECK_CALL(cudaMemcpy3DAsync, &copy, stream);
    }
  };
}

NodeLaunch memset_launch(cudaGraphNode_t node) {
  CUDA_MEMSET_NODE_PARAMS set{};
  POOLCHECK_DRIVER(cuGraphMemsetNodeGetParams, node, &set);
  return [set](cudaStream_t stream) {
    for (std::size_t row = 0; row < set.height; ++row) {
      const CUdeviceptr start = set.dst + row * set.pitch;
      if (set.elementSize == 1) {
        POOLCHECK_DRIVER(cuMemsetD8Async, start, set.value, set.width, stream);
      } else if (set.elementSize == 2) {
        POOLCHECK_DRIVER(cuMemsetD16Async, start, set.value, set.width, stream);
      } else {
        POOLCHECK_DRIVER(cuMemsetD32Async, start, set.value, set.width, stream);
      }
    }
  };
}

class LaunchOrder {
 public:
  void add_graph(cudaGraph_t graph) {
    std::size_t count = 0;
    POOLCHECK_CALL(cudaGraphGetNodes, graph, nullptr, &count);
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) POOLCHECK_CALL(cudaGraphGetNodes, graph, nodes.data(), &count);
    for (cudaGraphNode_t node : nodes) add_with_dependencies(node);
  }

  std::vector<NodeLaunch> launches;

 private:
  void add_with_dependencies(cudaGraphNode_t node) {
    if (!added_.insert(node).second) return;
    for (cudaGraphNode_t earlier : dependencies_of(node)) add_with_dependencies(earlier);
    add_node(node);
  }

  static std::vector<cudaGraphNode_t> dependencies_of(cudaGraphNode_t node) {
#if CUDART_VERSION >= 13000
    const auto list = cudaGraphNodeGetDependencies;
#else
    const auto list = cudaGraphNodeGetDependencies_v2;
#endif
    std::size_t count = 0;
    POOLCHECK_CALL(list, node, nullptr, nullptr, &count);
    std::vector<cudaGraphNode_t> nodes(count);
    std::vector<cudaGraphEdgeData> edges(count);
    if (count > 0) POOLCHECK_CALL(list, node, nodes.data(), edges.data(), &count);
    return nodes;
  }

  void add_node(cudaGraphNode_t node) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    POOLCHECK_CALL(cudaGraphNodeGetType, node, &type);
    if (type == cudaGraphNodeTypeKernel) {
      launches.push_back(kernel_launch(node));
    } else if (type == cudaGraphNodeTypeMemcpy) {
      launches.push_back(copy_launch(node));
    } else if (type == cudaGraphNodeTypeMemset) {
      launches.push_back(memset_launch(node));
    } else if (cudaGraph_t child = nullptr; type == cudaGraphNodeTypeGraph) {
      POOLCHECK_CALL(cudaGraphChildGraphNodeGetGraph, node, &child);
      add_graph(child);
    } else if (type != cudaGraphNodeTypeEmpty) {
      throw Error("a CUDA graph is counted only if its nodes are kernels, copies and memsets");
    }
  }

  std::set<cudaGraphNode_t> added_;
};

}  // namespace

void launch_nodes(cudaGraph_t graph, cudaStream_t stream) {
  LaunchOrder order;
  order.add_graph(graph);
  for (const NodeLaunch& launch : order.launches) launch(stream);
}

}  // namespace poolcheck::gpu
