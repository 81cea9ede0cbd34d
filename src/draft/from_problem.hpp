#pragma once

#include <string>

#include "draft/problem.hpp"

namespace poolcheck::draft {

/// Reads the problem, halving its named sizes until no tensor of its examples has more than
/// `most_elements`, or none can be halved. 0 keeps the sizes. Throws UsageError if the reference
/// fails on an example.
Problem read_problem(const Source& source, double most_elements);

/// The YAML text of a spec for the problem that `source` read last. `file` holds the reference, as
/// the spec is to name it. The text has been held against traces of that reference. Throws
/// UsageError if no spec can describe it.
std::string draft_spec(const Problem& problem, const Source& source, const std::string& file);

}  // namespace poolcheck::draft
