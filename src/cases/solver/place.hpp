// The parts of a call that the solver can change.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::cases {

struct Place {
  enum class Owner : std::uint8_t { input, param, symbol };
  static constexpr int kWhole = -1;     ///< An input's shape, or a param's or symbol's value.
  static constexpr int kPresence = -2;  ///< Whether an optional input is given.
  static constexpr int kDtype = -3;     ///< An input's dtype, by its name.

  Owner owner = Owner::input;
  std::size_t index = 0;  ///< Among the call's inputs, params or symbols.
  int item = kWhole;      ///< From 0 up, an axis or an item of a list.

  static Place of_input(std::size_t input, int item) { return {Owner::input, input, item}; }
  static Place of_param(std::size_t param) { return {Owner::param, param}; }

  [[nodiscard]] bool is_axis() const { return owner == Owner::input && item >= 0; }
  [[nodiscard]] Place with_item(int other) const { return {owner, index, other}; }
  auto operator<=>(const Place&) const = default;
};

struct Edit {
  Place place;
  Literal value;
};

/// None if the call has no such place, as for an axis of an absent input.
Literal value_at(const Call& call, const Place& place);

/// Does nothing if the call has no such place. An input whose shape changes becomes contiguous.
void apply(Call& call, const Edit& edit);

/// Places that the rules hold equal.
using Tie = std::vector<Place>;

/// The tie that has this place, or null.
const Tie* tie_with(const std::vector<Tie>& ties, const Place& place);

inline Literal integer(std::int64_t value) { return {value}; }
Literal integers(const std::vector<std::int64_t>& values);

}  // namespace poolcheck::cases
