#include "gpu/graph_copies.hpp"

#include <cupti.h>

#include <map>
#include <mutex>
#include <vector>

#include "gpu/callbacks.hpp"

namespace poolcheck::gpu {
namespace {

struct Copies {
  std::mutex mutex;
  std::map<std::uint64_t, const char*> by_node;
};

Copies& copies() {
  // Never destroyed: CUPTI may still call while the process exits.
  static auto* const instance = new Copies;
  return *instance;
}

std::uint64_t id_of(CUgraphNode node) {
  std::uint64_t id = 0;
  cuptiGetGraphNodeId(node, &id);
  return id;
}

void note_copy(CUgraphNode node, const char* copy) {
  const std::uint64_t id = id_of(node);
  const std::scoped_lock lock(copies().mutex);
  copies().by_node[id] = copy;
}

}  // namespace

void note_graph_copies(cudaGraph_t graph) {
  std::size_t count = 0;
  if (cudaGraphGetNodes(graph, nullptr, &count) != cudaSuccess || count == 0) return;
  std::vector<cudaGraphNode_t> nodes(count);
  cudaGraphGetNodes(graph, nodes.data(), &count);
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
    cudaGraphNodeGetType(node, &type);
    if (type == cudaGraphNodeTypeMemcpy) {
      note_copy(node, "memcpy");
    } else if (type == cudaGraphNodeTypeMemset) {
      note_copy(node, "memset");
    } else if (cudaGraph_t child = nullptr; type == cudaGraphNodeTypeGraph) {
      cudaGraphChildGraphNodeGetGraph(node, &child);
      note_graph_copies(child);
    }
  }
}

void follow_cloned_nodes() {
  listen_always(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                [](const void* data) {
                  const auto& nodes = descriptor_of<CUpti_GraphData>(data);
                  if (const char* copy = copy_at_node(id_of(nodes.originalNode)))
                    note_copy(nodes.node, copy);
                });
}

const char* copy_at_node(std::uint64_t node) {
  const std::scoped_lock lock(copies().mutex);
  const auto found = copies().by_node.find(node);
  return found == copies().by_node.end() ? nullptr : found->second;
}

}  // namespace poolcheck::gpu
