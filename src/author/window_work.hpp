#pragma once

#include <optional>

#include "ref/reference.hpp"

namespace poolcheck::author {

/// The taps of one call of a pooling op, counted without its spec's formula.
struct WindowWork {
  std::int64_t in_bounds = 0;  ///< Pairs of an output and an input element that reaches it.
  std::optional<std::int64_t> whole_windows;  ///< With padding. Adaptive bins have none.
};

/// Probes the reference, axis by axis, on a call that it accepts. Nothing for an op without
/// windows, and for windows too long to probe.
std::optional<WindowWork> count_window_work(const ref::Reference& reference, const Call& call);

}  // namespace poolcheck::author
