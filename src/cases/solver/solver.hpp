#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "cases/solver/inversion.hpp"
#include "spec/bind.hpp"

namespace poolcheck::cases {

bool accepts(const spec::OpSpec& op, const Call& call);

/// Finds calls that a spec accepts. It starts from the call that is wished for, and repairs one
/// broken rule after another by the edit that gives up the least important wish.
class Solver {
 public:
  explicit Solver(const spec::OpSpec& op);

  /// `start` with the wishes, the most important first, and whatever else the rules then need. A
  /// wish that cannot be met is rounded or given up. An edit of a tied place goes to its whole tie.
  /// Nothing if no accepted call is found.
  [[nodiscard]] std::optional<spec::Binding> solve(Call start, std::span<const Edit> wishes,
                                                   const std::vector<Tie>& ties = {}) const;

  /// For each param, values of its type that are worth trying. The rules may refuse any of them.
  [[nodiscard]] const std::vector<std::vector<Literal>>& values() const { return values_; }

 private:
  struct Search;
  using Weights = std::map<Place, double>;

  std::optional<spec::Binding> descend(const Call& call, const Weights& weights,
                                       std::optional<std::size_t> guessed_at, Search& search) const;
  [[nodiscard]] std::vector<Repair> dtype_repairs(const Call& call) const;
  /// False if the spec has no such call, as without a required input.
  bool change(Call& call, const Edit& edit, const std::vector<Tie>& ties) const;

  const spec::OpSpec& op_;
  std::vector<std::vector<Literal>> values_;
};

}  // namespace poolcheck::cases
