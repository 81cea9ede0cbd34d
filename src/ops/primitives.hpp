// What one call of an ATen op says of the function that made it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"

namespace poolcheck::ops {

/// A tensor that an ATen op is given.
struct Operand {
  std::string name;          ///< In the op's schema.
  std::size_t position = 0;  ///< Within a list of tensors.
  Shape shape;
  std::optional<std::size_t> input;  ///< The traced function's input whose values it holds.
};

/// One call of an ATen op, without its data.
struct Primitive {
  std::string op;  ///< As in `addmm`, without an in-place op's underscore.
  bool pointwise = false;
  std::vector<Operand> operands;
  Params options;  ///< The arguments that are no tensors.
  std::vector<Shape> results;

  /// The first operand of this name, or null.
  [[nodiscard]] const Operand* find(std::string_view name) const;
};

/// What an op asks of an operand's values.
struct Demand {
  enum class Kind : std::uint8_t { index, positive, probability };

  Kind kind = Kind::index;
  const Operand* operand = nullptr;
  const Operand* indexed = nullptr;  ///< For an index: the tensor, and its axis.
  std::size_t axis = 0;
  bool distinct = false;  ///< With a repeated index, the order of writes would decide the result.
  std::optional<std::int64_t> sentinel;  ///< A further value that an index may have.
};

/// The demands point into `call`.
std::vector<Demand> demands_of(const Primitive& call);

/// Whether the op's results are random.
bool is_random(const Primitive& call);

/// The family of a function that makes these calls, as `check.family` spells it. Empty if the calls
/// show none.
std::string_view family_of(const std::vector<Primitive>& calls);

}  // namespace poolcheck::ops
