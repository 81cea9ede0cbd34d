// What each of ATen's ops is as one step of a reference, which decides how its rounding is
// emulated.
#pragma once

#include <cstdint>
#include <string_view>

namespace poolcheck::ops {

enum class StepKind : std::uint8_t {
  unknown,
  move,         ///< It chooses or copies values, and rounds nothing.
  mask,         ///< A move that may put a large negative number in the place of a score.
  cast,         ///< A copy into a dtype. It is a jump where that dtype holds fewer values.
  arithmetic,   ///< One rounding, or none where the result fits.
  multiply,     ///< Arithmetic in which 0 times an infinity may be skipped.
  power,        ///< A function, or arithmetic for a small whole exponent.
  divide,       ///< Often a product with a reciprocal, and so rarely exact.
  function,     ///< Within a few units of the last place.
  exponential,  ///< A function whose argument is scaled first, and so rounded.
  absolute,     ///< A function whose fast forms have an absolute error, not a relative one.
  kink,         ///< Continuous, but flatter on one side of an edge.
  jump,         ///< It jumps at an edge.
  equality,     ///< A jump with no side to be near.
  gate,         ///< It jumps with its second operand and is linear in its first.
  ranking,      ///< It gives indices by comparing elements along an axis.
  random,
  sum,      ///< A sum of some of its operands' elements.
  product,  ///< A sum of products of its operands' elements, as tensor cores take them.
};

/// `name` is the dispatcher's, without `aten::` and without the `_` of an in-place form.
StepKind step_kind(std::string_view name);

/// Whether the step multiplies many elements together, in an order that is not known.
bool is_long_product(std::string_view name);

}  // namespace poolcheck::ops
