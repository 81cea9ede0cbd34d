#pragma once

#include "cost/readings.hpp"

namespace poolcheck::gpu {

/// Sets `occupancy` and `blocks_per_multiprocessor` from the other fields, for the current device.
void work_out_occupancy(cost::LaunchResources& launch);

}  // namespace poolcheck::gpu
