// The ways in which an accepted call can satisfy a spec's rules.
#pragma once

#include <string>
#include <vector>

#include "cases/solver/inversion.hpp"
#include "cases/solver/trace.hpp"

namespace poolcheck::cases {

/// One arm of an `or` or a conditional, one listed alternative, the edge or the inside of an
/// inequality, or one kind of multiple in `a % b == 0`.
struct Branch {
  const spec::expr::Node* node = nullptr;
  std::size_t link = 0;  ///< Of a chain of comparisons.
  std::size_t way = 0;

  bool operator==(const Branch&) const = default;
};

struct NamedBranch {
  Branch branch;
  std::string id;    ///< Such as `rule-2-edge`.
  std::string text;  ///< Such as "`Sq <= Sk` at its edge".
  Location location;
  bool is_listed = false;  ///< It is an alternative of an `in`.
};

/// In the order of the rules.
std::vector<NamedBranch> branches_of(const spec::OpSpec& op);

/// Those that the traced call takes.
std::vector<Branch> branches_taken(const Trace& trace);

/// A rule `multiple % divisor == 0` between two places.
struct Divisibility {
  Place multiple;
  Place divisor;
};
std::vector<Divisibility> divisibilities(const Trace& trace);

/// Asks `inversion` for the edits that lead from the traced call towards the branch.
void steer(const Trace& trace, const Branch& branch, Inversion& inversion);

}  // namespace poolcheck::cases
