// What `check.waive` leaves out of the generated cases. Declared workloads are never waived.
#pragma once

#include "cases/case.hpp"
#include "spec/bind.hpp"

namespace poolcheck::cases {

/// The first waiver that leaves the whole case out, or null.
const spec::Waiver* waiver_of(const spec::OpSpec& op, const Case& item);

/// Whether a waiver that applies to the case names this fill. A `mixed` fill then runs without it.
bool waives_fill(const spec::OpSpec& op, const spec::Binding& binding, const Case& item, Fill fill);

/// Whether the case is promised finite inputs only. Its fills then draw no NaN and no infinity.
bool waives_non_finite(const spec::OpSpec& op, const spec::Binding& binding, const Case& item);

}  // namespace poolcheck::cases
