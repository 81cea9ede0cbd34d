#pragma once

#include "report/table.hpp"

namespace poolcheck::report {

/// `--phase-times`: the seconds of each phase, for each declared case, for each op's other cases
/// together, and in all. Empty if no case has them.
Table phase_table(const Report& report);

}  // namespace poolcheck::report
