#pragma once

#include <cstddef>
#include <functional>
#include <map>

namespace poolcheck::author {

/// Runs `step(0)` up to `step(count - 1)` in a child process, and gives each step that kills it
/// with the signal. Throws Unavailable if there can be no child.
std::map<std::size_t, int> find_crashes(std::size_t count,
                                        const std::function<void(std::size_t)>& step);

}  // namespace poolcheck::author
