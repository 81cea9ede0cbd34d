// What a run's table says of values, and of several kernels.
#pragma once

#include <string>

#include "report/table.hpp"

namespace poolcheck::report {

/// Adds each row's precision and largest error, and the footers that sum up the cases with no row.
/// In a run of several kernels it also adds each row's kernel, and its speed beside the first's.
void add_run_columns(Table& table, const Report& report);

/// The precision and the largest error of all passing cases, as a sentence. Empty if none has any.
std::string describe_passes(const Report& report);

}  // namespace poolcheck::report
