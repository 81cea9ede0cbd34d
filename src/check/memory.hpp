#pragma once

#include "check/examine.hpp"

namespace poolcheck::check {

/// Throws OutOfMemory unless the case is likely to fit. On the host, finding out by trying would
/// end with the OOM killer.
void require_room_for(const Machine& machine, const Candidate& candidate,
                      const spec::Binding& binding);

/// Whether further calls and inputs cost next to nothing.
bool is_small(const spec::Binding& binding);

/// Whether a kernel may be excused for running out of memory on this case.
bool is_large(const spec::Binding& binding);

/// LibTorch keeps the GPU memory that the reference has used, which the harness may need.
void make_room_for_harness(const Machine& machine, const spec::Binding& binding);

}  // namespace poolcheck::check
