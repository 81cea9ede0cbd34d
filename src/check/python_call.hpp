// Calling the user's reference or input function on LibTorch's tensors. The function gets copies on
// the CPU. If it does not take the call, these throw ref::Refused. For a mistake in its code they
// throw a harness::Fault, and for a lack of memory, OutOfMemory.
#pragma once

#include <cstdint>
#include <string_view>

#include "check/python_host.hpp"
#include "ref/reference.hpp"

namespace poolcheck::check {

/// What the host's function returns, on the inputs' device; undefined for None. `role` names the
/// function in messages.
Tensors call_python(PythonHost& python, const spec::OpSpec& op, const Tensors& inputs,
                    const Params& params, std::uint64_t seed, std::string_view role);

/// The ATen calls that the host's function makes on these inputs, to be replayed in this process.
ref::Trace trace_python(PythonHost& python, const spec::OpSpec& op, const Tensors& inputs,
                        const Params& params);

}  // namespace poolcheck::check
