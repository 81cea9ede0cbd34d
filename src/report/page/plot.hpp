#pragma once

#include <string>

#include "report/result.hpp"

namespace poolcheck::report {

/// An <svg> element that needs plot.css; empty if no case has the readings for it. Each case's
/// marks carry its index in the report as `data-case`.
struct Plot {
  std::string svg;
  std::size_t cases = 0;
};

/// FLOP rate against intensity, log-log, under the device's ceilings.
Plot roofline_plot(const Report& report);
/// The same for the compute-bound cases alone, which the other squeezes under its ceilings. Empty
/// unless the report has cases of both bounds.
Plot compute_bound_plot(const Report& report);

/// Measured over predicted, against predicted.
Plot bytes_plot(const Report& report);
Plot flops_plot(const Report& report);

}  // namespace poolcheck::report
