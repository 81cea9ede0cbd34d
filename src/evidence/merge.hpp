#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/result.hpp"

namespace poolcheck::evidence {

struct Part {
  std::string source;  ///< Its file, for messages.
  report::Report report;
};

/// One report from the shards of a run, or from runs of different cases on one device. A missing
/// or doubled shard is an error in the result. Throws UsageError for parts that are unrelated.
report::Report merge(std::vector<Part> parts);

/// Reads and merges saved reports, evidence files and folders. Of a folder it takes the evidence,
/// or, if there is none, the .json files.
report::Report read_results(const std::vector<std::filesystem::path>& paths);

}  // namespace poolcheck::evidence
