#pragma once

#include <poolcheck/kernel.h>

#include <memory>
#include <string>

#include "base/json_fwd.hpp"
#include "cost/readings.hpp"
#include "harness/trial.hpp"

namespace poolcheck::harness {

/// Runs trials on request. The worker asks one in its own process for a native kernel, and one in
/// the user's Python for a .py kernel, so that both get the same guards and measurements.
///
///     {"do": "start", "gpu": index or null, "measure": "none|time|all"}
///     {"do": "check", "call", "outputs", "mutated", "sources", "results", "upload"}
///                                    -> {"path", "ignored_values"}; see CallData
///     {"do": "sample", "count"}      -> {"samples"}
///     {"do": "count"}                -> {"counters"}
///     {"do": "finish"}
///
/// Any reply may instead be {"code", "reason"}: a Fault.
class Server {
 public:
  Json answer(const Json& request, const Kernel& kernel);

 private:
  Json dispatch(const Json& request, const Kernel& kernel);

  Workspace workspace_;
  std::unique_ptr<Trial> trial_;
};

/// Throws std::invalid_argument unless it is `none`, `time` or `all`.
cost::Level parse_level(const std::string& name);

/// Whether a fault has left this process's CUDA context unusable.
bool context_is_lost();

}  // namespace poolcheck::harness

/// Server::answer for other languages, on JSON text and the three parts of a Kernel, of which the
/// last two may be null. The reply is valid until the next request. Use it from one thread.
PC_EXPORT const char* poolcheck_harness_answer(const char* request, pc_kernel call,
                                               pc_kernel collect,
                                               void (*poison)(const pc_call*, unsigned char));
