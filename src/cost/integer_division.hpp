#pragma once

#include <cstdint>
#include <set>

#include "cost/sass.hpp"

namespace poolcheck::cost {

/// The offsets of the float instructions that are only steps of an integer division.
std::set<std::uint32_t> integer_division_steps(const Listing& listing);

}  // namespace poolcheck::cost
