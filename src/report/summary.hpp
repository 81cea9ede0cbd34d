#pragma once

// What a report says around its table, in words that every format shares. Nothing is escaped yet.

#include <string>
#include <vector>

#include "report/failures.hpp"
#include "report/result.hpp"

namespace poolcheck::report {

/// The device and its versions; empty if the report has none.
std::string device_line(const Report& report);

/// What was skipped, what was not measured, and whether the run is whole: each said once.
std::vector<std::string> remarks(const Report& report);

/// One figure that sums up a run's measurements.
struct Headline {
  std::string figure;
  std::string meaning;
};

/// "passed: 212 cases passed, 3 skipped".
std::string summary(const Report& report);

/// Findings in the order to read them. Notes of a kind that comes often go first, without their
/// source lines and with one fix for all, so that they do not bury the errors.
std::vector<Diagnostic> readable_findings(const Report& report);

/// The message, led by the op's name unless it starts with it.
std::string message_of(const Diagnostic& diagnostic);
/// file:line:column, as much of it as is known.
std::string place_of(const Location& location);

}  // namespace poolcheck::report
