#pragma once

#include <thread>
#include <vector>

#include "protocol/worker.hpp"
#include "spec/model.hpp"

namespace poolcheck::check {

/// Gives a thread that queues the built-in kernels of these calls for compiling, in order. The GPU
/// must be selected. `will_count` says that the instructions of the measured calls will be counted.
std::jthread queue_builtin_kernels(const spec::SpecSet& specs,
                                   std::vector<protocol::ComingCall> calls, int gpu,
                                   bool will_count);

}  // namespace poolcheck::check
