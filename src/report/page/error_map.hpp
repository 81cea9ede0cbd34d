#pragma once

#include <string>

#include "report/accuracy.hpp"

namespace poolcheck::report {

/// A <figure> that shows where an output is wrong. Empty if it has no map.
std::string error_map_html(const OutputResult& output);

}  // namespace poolcheck::report
