#pragma once

#include <string>

#include "report/result.hpp"

namespace poolcheck::report {

/// An <svg> element that needs plot.css: for each dtype, every kernel's time and rate against the
/// swept value. Empty unless the report is a sweep with times.
std::string sweep_plot(const Report& report);

}  // namespace poolcheck::report
