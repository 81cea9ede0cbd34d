#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "cost/readings.hpp"
#include "cost/sass.hpp"

namespace poolcheck::cost {

/// For each offset of a listing, how many threads executed the instruction there.
using Executed = std::map<std::uint32_t, std::int64_t>;

/// Adds a function's instructions to `total`. Throws std::out_of_range if the listing lacks one.
void tally(Arithmetic& total, const Listing& listing, const Executed& executed);

/// Adds each instruction of a listing once. That tells which arithmetic it has, and not how much.
void tally_each_once(Arithmetic& total, const Listing& listing);

/// A bulk reduction's size is in a register, so its FLOPs follow from the bytes that a counter saw
/// all of them move. They stay unknown if they are of several types, or name none.
void count_bulk_reductions(Arithmetic& total, std::int64_t reduced_bytes);

/// The kind whose ceiling applies: the fastest tensor kind that has a tenth of the FLOPs, else the
/// kind that has most. Empty if some opcode is unknown.
std::optional<ArithmeticKind> main_kind(const Arithmetic& executed);

/// What the executed cp.async instructions asked for.
std::int64_t bytes_copied_to_shared(const Arithmetic& executed);

/// What the executed loads and stores of local memory moved: spilled registers, and stack arrays.
std::int64_t local_bytes(const Arithmetic& executed);

}  // namespace poolcheck::cost
