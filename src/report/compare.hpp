#pragma once

#include "report/result.hpp"

namespace poolcheck::report {

/// Whether a call is still the one that it was. A param that only one has does not change it.
bool same_work(const Call& then, const Call& now);

/// Errors for new failures, lost cases and slowdowns, and each time that both runs have.
Report compare(const Report& before, const Report& after);

}  // namespace poolcheck::report
