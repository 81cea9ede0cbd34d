#pragma once

// How a run adds to an op's earlier records, and which of their failures outlive it.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "evidence/evidence.hpp"

namespace poolcheck::evidence {

/// Adds the run's results as the newest record. It continues the record of the same code, if there
/// is one. A record that it replaces keeps only its failures that have not passed since.
void add_run(Evidence& evidence, const Record& run, const spec::OpSpec& op,
             const std::vector<cases::Case>& required);

/// Drivers may differ, so that the shards of one cluster still make one record.
bool same_model(const report::Device& one, const report::Device& other);

/// Whether the record's failures are `subject`'s. A kernel keeps them when its file is renamed.
bool counts_against(const Record& record, const Subject& subject);

/// Whether `record` has a pass of the case that failed in `other`, with its seed and on its device.
bool passes_again(const Record& record, const Record& other, const Entry& failure);

/// The cases that an op has now. The failure of a case that is gone could never be cleared.
class KnownCases {
 public:
  KnownCases(const spec::OpSpec& op, const std::vector<cases::Case>& required)
      : op_(op), required_(required) {}

  bool has(const Record& record, const Entry& entry);
  /// What `run` needs to reach the entry's case, such as `--thorough`. None if the op lacks it.
  std::optional<std::string> options_for(const Entry& entry);

 private:
  const std::set<std::string>& thorough_ids(std::uint64_t seed, const std::vector<Dtype>& dtypes);

  const spec::OpSpec& op_;
  const std::vector<cases::Case>& required_;
  std::map<std::pair<std::uint64_t, std::vector<Dtype>>, std::set<std::string>> thorough_;
};

}  // namespace poolcheck::evidence
