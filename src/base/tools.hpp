#pragma once

#include <string>
#include <vector>

/// The programs that build and run users' kernels.
namespace poolcheck {

/// $CXX, which may hold flags, else `c++`.
std::vector<std::string> cpp_command();
/// $CUDACXX likewise, else the nvcc that poolcheck was built with, else `nvcc`.
std::vector<std::string> cuda_command();

/// The programs of those commands.
std::string cpp_compiler();
std::string cuda_compiler();

/// $POOLCHECK_PYTHON, else `python3` if it has PyTorch, else the Python that poolcheck was built
/// with.
std::string python_program();

}  // namespace poolcheck
