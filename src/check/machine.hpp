#pragma once

#include <string>

#include "protocol/harness.hpp"
#include "protocol/worker.hpp"

namespace poolcheck::check {

/// The device that a worker serves, and what it can do there.
struct Machine : protocol::Started {
  protocol::Open target;
  std::string why_no_baseline;  ///< Empty if LibTorch works on the GPU.
};

/// Throws Unavailable if there is no such GPU.
protocol::Open choose_target(DeviceChoice device, cost::Level level);

/// Call it once the target is selected.
Machine describe_machine(const protocol::Open& target);

}  // namespace poolcheck::check
