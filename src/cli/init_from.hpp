#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace poolcheck::cli {

struct FromOptions {
  std::string source;  ///< FILE.py[:function], a definition's JSON file, or its folder.
  std::filesystem::path workloads;  ///< Of a definition. Empty to look beside it.
  std::uint64_t most_elements = 0;  ///< In any tensor of a workload. 0 keeps the problem's sizes.
};

/// Drafts a spec from a user's file, and gives the path that it wrote: `file`, or if that is empty
/// one named after the op. A definition's reference is written beside it.
std::filesystem::path draft_from(const FromOptions& options, std::filesystem::path file);

/// `MaxPool2dFwdOp` gives `max_pool2d`.
std::string file_stem(std::string_view op);

}  // namespace poolcheck::cli
