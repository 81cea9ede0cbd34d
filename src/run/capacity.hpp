// How many workers a machine has room for, and when another is worth its start.
#pragma once

#include <cstddef>

#include "run/worker.hpp"

namespace poolcheck::run {

/// The most workers to start if the user names no number. At least one for each device.
std::size_t room_for_workers(const Machine& machine, std::size_t devices, std::size_t cores);

/// Whether a case with this many elements could run out of memory beside the other workers' cases.
bool needs_the_machine(double elements, const Machine& machine, std::size_t workers);

/// How the cases that workers share are going.
struct Pace {
  Seconds elapsed{0};       ///< Since the first of them began.
  Seconds worked{0};        ///< On those begun, summed over the workers.
  std::size_t begun = 0;    ///< Finished or running.
  std::size_t waiting = 0;  ///< Not begun.
};

/// Whether one more worker would have work left for longer than it takes to start.
bool worth_another_worker(const Pace& pace, std::size_t workers, Seconds time_to_start);

}  // namespace poolcheck::run
