#pragma once

#include "spec/expr/functions.hpp"

namespace poolcheck::spec::expr {

/// The further functions of TileOPs' parametric dialect.
std::span<const Function> primitives();

/// A field of a value such as `{masked: {max_m: 8}}`. The field `kind` is the constructor's name.
/// Throws Fault if there is none.
Value field_of(const Value& value, std::string_view name);

/// The quotient rounded up. Throws Fault unless the divisor is positive.
std::int64_t ceil_div(std::int64_t dividend, std::int64_t divisor);

/// `count` sizes that sum to `total` and differ by at most 1, the larger first. Throws Fault.
Shape balanced_sizes(std::int64_t total, std::int64_t count, Budget& budget);

/// Throws Fault if the value does not fit in 64 bits.
std::int64_t narrowed(__int128 value);

}  // namespace poolcheck::spec::expr
