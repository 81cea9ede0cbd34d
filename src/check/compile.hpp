#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spec/settings.hpp"

namespace poolcheck::check {

/// A shared library, and what went into it.
struct Built {
  std::filesystem::path library;
  std::vector<std::filesystem::path> files;  ///< Without the compiler's headers and poolcheck's.
  std::vector<std::string> flags;            ///< Those that name no path.
};

/// Each builds a shared library, or finds it in the cache. They throw std::runtime_error with the
/// compiler's messages, and Unavailable if there is no compiler.
Built compile_cpp(const std::filesystem::path& source, const spec::CheckSettings& check);
Built compile_cuda(const std::filesystem::path& source, const spec::CheckSettings& check,
                   int architecture);

/// The files after the colon of a make rule, as compilers write it for -M.
std::vector<std::string> prerequisites(std::string_view rule);

}  // namespace poolcheck::check
