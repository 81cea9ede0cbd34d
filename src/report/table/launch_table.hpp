#pragma once

#include "report/table.hpp"

namespace poolcheck::report {

/// One group for each case, with a row for each of its launches. A page gets every timed case. A
/// terminal gets those with several launches, if they are few, or else a run's only timed case.
Table launch_table(const Report& report, Medium medium = Medium::terminal);

}  // namespace poolcheck::report
