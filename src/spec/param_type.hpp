#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/literal.hpp"

namespace poolcheck::spec {

/// A param's `type`, as a tree.
struct ParamType {
  enum class Kind : std::uint8_t {
    none,
    boolean,
    integer,
    real,    ///< `float`, which takes an int too.
    number,  ///< `Number`: a bool, an int or a float.
    string,
    dtype,  ///< A string that names a dtype.
    dict,
    tensor,
    tuple,     ///< One of `items` for each position.
    sequence,  ///< `list[T]` or `tuple[T, ...]`, of any length: `items` holds T.
    any_of,    ///< `A | B`: `items` holds the alternatives.
  };
  Kind kind = Kind::none;
  std::vector<ParamType> items;
  std::string text;  ///< As the spec writes it.
  /// The one string or dtype that it takes, as in `'floor'` and `float16`; empty if it takes any.
  std::string only;

  [[nodiscard]] bool admits(const Literal& value) const;
};

/// Throws expr::Error, with the offsets of the fault in `text`.
ParamType parse_param_type(std::string_view text);

}  // namespace poolcheck::spec
