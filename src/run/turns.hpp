// Timing several kernels against each other.
#pragma once

#include <vector>

#include "run/kernel_options.hpp"
#include "run/observer.hpp"

namespace poolcheck::run {

/// One kernel's part of a run. Every kernel has the same tasks.
struct KernelRun {
  std::vector<Job> jobs;
  WorkerOptions worker;
  std::vector<Finished> finished;
};

/// Times again each case that has a time from the first kernel and from another, and sets their
/// `comparison`. Each kernel has a worker, and they take short turns, so that a drift in the GPU's
/// clocks or temperature touches all alike. A kernel that goes wrong now fails the case.
void compare_in_turns(std::vector<KernelRun>& kernels, const KernelOptions& options,
                      Observer& observer);

}  // namespace poolcheck::run
