#pragma once

#include <filesystem>
#include <vector>

#include "run/observer.hpp"
#include "run/supervisor.hpp"

namespace poolcheck::run {

/// For each kind of failure in the job, finds the smallest call that still fails so, saves it in
/// `folder` for `replay`, and notes both on the results. An interruption ends the search only.
/// Gives a warning for a file that could not be saved.
std::vector<Diagnostic> shrink_failures(const Job& job, std::vector<Finished>& finished,
                                        Supervisor& supervisor, const std::filesystem::path& folder,
                                        Observer& observer);

}  // namespace poolcheck::run
