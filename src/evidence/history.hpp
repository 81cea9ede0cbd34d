#pragma once

// How a run adds to an op's earlier records, and which of their failures outlive it.

#include <cstdint>
#include <map>
#include <set>
#include <string>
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

 private:
  const spec::OpSpec& op_;
  const std::vector<cases::Case>& required_;
  std::map<std::uint64_t, std::set<std::string>> thorough_;  ///< Ids by seed, found on demand.
};

}  // namespace poolcheck::evidence
