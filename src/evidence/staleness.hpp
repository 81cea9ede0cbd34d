#pragma once

#include <string>
#include <vector>

#include "evidence/evidence.hpp"

namespace poolcheck::evidence {

/// How a record differs from what would run now.
struct Staleness {
  bool code_changed = false;        ///< The spec entry, or a file.
  std::string what_changed;         ///< In words; poolcheck's own changes too.
  std::vector<std::string> unseen;  ///< Loaded files that this machine cannot check.

  [[nodiscard]] bool fresh() const { return what_changed.empty(); }
};

Staleness staleness(const spec::OpSpec& op, const Record& record, const Stamp& now);

}  // namespace poolcheck::evidence
