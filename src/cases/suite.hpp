#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cases/case.hpp"
#include "cases/layout.hpp"
#include "cases/space.hpp"

namespace poolcheck::cases {

/// A case that a recipe proposes.
struct Proposal {
  std::string label;
  Call call;
  Fill fill = Fill::normal;
  /// Else an empty output is taken for a window that does not fit, which no kernel need handle.
  bool may_be_empty = false;
  bool may_be_huge = false;
};

/// Collects the proposals that the spec accepts and promises, once each, and names and seeds them.
class Suite {
 public:
  Suite(const Space& space, std::uint64_t seed);

  /// In the next of the usual dtypes that is accepted.
  bool add(const Proposal& proposal) { return add(proposal, space_.usual_dtypes); }
  bool add(const Proposal& proposal, const std::vector<DtypeRow>& rows);
  bool add(const Proposal& proposal, const DtypeRow& row);
  void add_in_each_format(const Proposal& proposal) {
    add_in_each_format(proposal, space_.usual_dtypes);
  }
  void add_in_each_format(const Proposal& proposal, const std::vector<DtypeRow>& rows);
  /// A workload's own call with other values.
  void add_refill(Case declared, Fill fill);

  /// The promised dense layouts that a first input of this rank can have.
  [[nodiscard]] std::vector<Layout> formats(std::size_t rank) const;
  /// Contiguous, unless the op is promised only channels-last.
  [[nodiscard]] Layout first_format() const;
  /// The proposal in the next of its formats.
  Proposal in_next_format(const Proposal& proposal);

  std::vector<Case> take() { return std::move(cases_); }

 private:
  void keep(Case item);

  const Space& space_;
  std::uint64_t seed_;
  std::vector<Case> cases_;
  std::set<std::string> contents_;
  std::map<std::string, int> id_uses_;
  /// By the number of dtypes to choose from, and whether the call is strided: were they counted
  /// together, one kind of call could fall in step with one dtype.
  std::map<std::pair<std::size_t, bool>, std::size_t> dtype_turns_;
  std::size_t format_turn_ = 0;
};

/// Lays the inputs out, and says so in the label.
Proposal in_layout(Proposal proposal, Layout layout);

/// Differs from case to case, so that no two share their values.
std::uint64_t seed_for(std::uint64_t run_seed, const Case& item);

}  // namespace poolcheck::cases
