// The parts of a draft that come from the ATen calls in its traces.
#pragma once

#include "draft/entry.hpp"
#include "draft/survey.hpp"

namespace poolcheck::draft {

/// The FLOPs of the reference's products. If it has none, an estimate of its other arithmetic.
Line flops_formula(const Space& space, const Survey& survey);

/// The lines of `check.values`: indices, offsets and inputs that must be positive.
Lines value_domains(const Space& space, const Survey& survey);

}  // namespace poolcheck::draft
