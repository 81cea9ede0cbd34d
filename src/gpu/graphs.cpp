#include "gpu/graphs.hpp"

#include <cupti.h>

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "gpu/callbacks.hpp"
#include "gpu/device.hpp"
#include "gpu/graph_copies.hpp"
#include "gpu/graph_nodes.hpp"
#include "gpu/status.hpp"

namespace poolcheck::gpu {
namespace {

using Graph = std::shared_ptr<CUgraph_st>;

struct Sources {
  std::mutex mutex;
  std::map<cudaGraphExec_t, Graph> by_instance;  ///< Null where no graph equals the instance.
};

Sources& sources() {
  // Never destroyed: CUPTI may still call while the process exits.
  static auto* const instance = new Sources;
  return *instance;
}

/// Null if it cannot be cloned, as one that allocates memory cannot.
Graph clone(cudaGraph_t graph) {
  cudaGraph_t copy = nullptr;
  if (cudaGraphClone(&copy, graph) == cudaSuccess) return {copy, cudaGraphDestroy};
  cudaGetLastError();
  return nullptr;
}

void set_source(cudaGraphExec_t instance, Graph graph) {
  const std::scoped_lock lock(sources().mutex);
  // The old one is destroyed after the lock is released.
  std::swap(sources().by_instance[instance], graph);
}

template <class Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

// Every form of a function starts with the same parameters as the one whose struct is used.
void at_instantiate(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<cuGraphInstantiateWithFlags_params>(call);
  if (call.callbackSite == CUPTI_API_ENTER) {
    note_graph_copies(parameters.hGraph);
  } else if (*static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS) {
    set_source(*parameters.phGraphExec, clone(parameters.hGraph));
  }
}

void at_update(const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_EXIT) return;
  if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) return;
  const auto& parameters = parameters_of<cuGraphExecUpdate_v2_params>(call);
  set_source(parameters.hGraphExec, clone(parameters.hGraph));
}

void at_node_change(const CUpti_CallbackData& call) {
  set_source(parameters_of<cuGraphExecDestroy_params>(call).hGraphExec, nullptr);
}

void at_destroy(const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_ENTER) return;
  std::unique_lock lock(sources().mutex);
  const auto gone =
      sources().by_instance.extract(parameters_of<cuGraphExecDestroy_params>(call).hGraphExec);
  lock.unlock();
}

/// By name, so that functions which a later driver adds are watched too.
void (*handler_for(std::string_view function))(const CUpti_CallbackData&) {
  if (function.starts_with("cuGraphInstantiate")) return at_instantiate;
  if (function.starts_with("cuGraphExecUpdate")) return at_update;
  if (function == "cuGraphExecDestroy") return at_destroy;
  const bool changes_node =
      function.starts_with("cuGraphNodeSetEnabled") ||
      (function.starts_with("cuGraphExec") && function.find("NodeSet") != std::string_view::npos);
  return changes_node ? at_node_change : nullptr;
}

/// A graph of no nodes, to be launched in the place of one whose work has been done.
cudaGraphExec_t empty_instance() {
  static cudaGraphExec_t instance = [] {
    cudaGraph_t graph = nullptr;
    POOLCHECK_CALL(cudaGraphCreate, &graph, 0);
    const Graph owner(graph, cudaGraphDestroy);
    cudaGraphExec_t made = nullptr;
    POOLCHECK_CALL(cudaGraphInstantiate, &made, graph, 0);
    return made;
  }();
  return instance;
}

Graph source_of(cudaGraphExec_t instance) {
  const std::scoped_lock lock(sources().mutex);
  const auto found = sources().by_instance.find(instance);
  if (found != sources().by_instance.end() && found->second) return found->second;
  throw Error(
      "a CUDA graph that allocates memory, or whose nodes were changed after it was "
      "instantiated, cannot be counted");
}

/// From a thread of its own, since CUDA may not be called to launch from within a callback.
void launch_in_place_of(const cuGraphLaunch_params& launch) {
  const Graph source = source_of(launch.hGraph);
  int device = 0;
  POOLCHECK_CALL(cudaGetDevice, &device);
  std::async(std::launch::async, [&] {
    POOLCHECK_CALL(cudaSetDevice, device);
    // The default stream may be another one in this thread.
    synchronize();
    launch_nodes(source.get(), launch.hStream);
    synchronize();
  }).get();
}

/// Runs `call`. Each graph that it launches goes to `visit`, which may put another in its place.
void visit_launches(const std::function<void()>& call,
                    const std::function<void(cuGraphLaunch_params&)>& visit) {
  const auto at_launch = [&](const void* data) {
    const auto& launch = *static_cast<const CUpti_CallbackData*>(data);
    if (launch.callbackSite != CUPTI_API_ENTER) return;
    // The driver goes on with the parameters as they are after this callback.
    visit(const_cast<cuGraphLaunch_params&>(parameters_of<cuGraphLaunch_params>(launch)));
  };
  const Listener plain(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                       at_launch);
  const Listener per_thread(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
                            at_launch);
  call();
}

}  // namespace

void watch_graphs() {
  for (CUpti_CallbackId event = 1; event < CUPTI_DRIVER_TRACE_CBID_SIZE; ++event) {
    const char* name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, event, &name) != CUPTI_SUCCESS) continue;
    if (auto* const handler = handler_for(name)) {
      listen_always(CUPTI_CB_DOMAIN_DRIVER_API, event, [handler](const void* data) {
        handler(*static_cast<const CUpti_CallbackData*>(data));
      });
    }
  }
  follow_cloned_nodes();
}

bool launches_graphs(const std::function<void()>& trace) {
  std::atomic<bool> launched = false;
  visit_launches(trace, [&](cuGraphLaunch_params&) { launched = true; });
  return launched;
}

Work without_graphs(const Work& work) {
  const auto call = [work, nothing = empty_instance()] {
    std::mutex mutex;
    std::exception_ptr error;
    visit_launches(work.call, [&](cuGraphLaunch_params& launch) {
      const std::scoped_lock lock(mutex);
      try {
        launch_in_place_of(launch);
        launch.hGraph = nothing;
      } catch (const Error&) {
        error = std::current_exception();
      }
    });
    if (error) std::rethrow_exception(error);
  };
  return {call, work.prepare};
}

}  // namespace poolcheck::gpu
