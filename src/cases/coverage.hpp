#pragma once

#include <string>
#include <vector>

#include "cases/case.hpp"
#include "spec/model.hpp"

namespace poolcheck::cases {

/// What a set of cases tries of all that a spec allows.
struct Coverage {
  struct Values {
    std::string name;
    std::vector<Literal> values;  ///< Without repeats. Numbers rise, and come first.
  };
  struct Branch {
    std::string text;
    Location location;
  };

  std::size_t cases = 0;
  std::size_t waived = 0;     ///< These count towards nothing below.
  std::vector<Values> sizes;  ///< By shape symbol, or else such as `input.shape[-1]`.
  std::vector<Values> ranks;  ///< By input. None stands for an optional input that is left out.
  std::vector<Values> params;
  std::vector<Values> dtypes;  ///< By input.
  std::size_t branches = 0;    ///< Of the rules (solver/branches.hpp).
  std::vector<Branch> unreached;
};

Coverage coverage_of(const spec::OpSpec& op, const std::vector<Case>& cases);

}  // namespace poolcheck::cases
