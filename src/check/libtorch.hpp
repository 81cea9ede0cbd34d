#pragma once

// What the worker needs of LibTorch outside a case, without LibTorch's headers.

#include <string>

#include "check/candidate.hpp"
#include "harness/trial.hpp"

namespace poolcheck::check {

std::string libtorch_version();
/// Gives the reason if LibTorch cannot compute on this GPU, and else nothing.
std::string start_libtorch_on(int gpu);
/// Hands back the GPU memory that LibTorch keeps for reuse.
void release_libtorch_cache();
/// At most this many; 0 is LibTorch's default.
void set_libtorch_threads(int count);

bool libtorch_has(const spec::OpSpec& op);
/// Throws std::runtime_error, with the remedy, if LibTorch lacks the op.
SharedReference libtorch_reference(const spec::OpSpec& op);
/// The function that `python` has loaded. Both arguments must outlive the result.
SharedReference python_reference(const spec::OpSpec& op, PythonHost& python);

/// The reference's own kernel, as a kernel under test.
harness::Kernel reference_as_kernel(SharedReference reference);

}  // namespace poolcheck::check
