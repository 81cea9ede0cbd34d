#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cases/case.hpp"
#include "cases/layout.hpp"
#include "cases/space.hpp"

namespace poolcheck::cases {

/// One more than a grid's y and z can hold, and than 16 bits can count.
inline constexpr std::int64_t kPastGridLimit = 65537;

/// A case that a recipe proposes.
struct Proposal {
  std::string label;  ///< Names the recipe.
  Call call;
  Fill fill = Fill::normal;
  /// Else an empty output is taken for a window that does not fit, which no kernel need handle.
  bool may_be_empty = false;
  bool may_be_huge = false;
  std::vector<Fill> fills;  ///< As Case::fills.
};

/// Where a recipe starts when dtypes, modes or forms take turns. It depends on the label alone, so
/// that adding a recipe changes no other case.
std::size_t first_turn(std::string_view label);

/// The item that is dealt to a recipe.
template <class Item>
const Item& dealt(const std::vector<Item>& items, std::string_view label) {
  // Other digits than those that pick the dtype, or the two would fall in step.
  return items[first_turn(label) / 1024 % items.size()];
}

/// Collects the proposals that the spec accepts and promises, once each, and names and seeds them.
class Suite {
 public:
  /// Recipes are dealt one of `dtypes`, unless that is empty.
  Suite(const Space& space, std::uint64_t seed, std::vector<Dtype> dtypes);

  /// In one of the usual dtypes.
  bool add(const Proposal& proposal) { return add(proposal, space_.usual_dtypes); }
  /// In the first of these that is accepted, starting from the one that the recipe is dealt.
  bool add(const Proposal& proposal, const std::vector<DtypeRow>& rows);
  bool add(const Proposal& proposal, const DtypeRow& row);
  void add_in_each_format(const Proposal& proposal) {
    add_in_each_format(proposal, space_.usual_dtypes);
  }
  void add_in_each_format(const Proposal& proposal, const std::vector<DtypeRow>& rows);
  /// A workload's own call with other values.
  void add_refill(Case declared, Fill fill, std::vector<Fill> fills = {});

  /// Those of `rows` that the run selects; if there are none, any rows that it selects.
  [[nodiscard]] std::vector<DtypeRow> selected(const std::vector<DtypeRow>& rows) const;
  /// The promised dense layouts that inputs of this rank can have.
  [[nodiscard]] std::vector<Layout> formats(std::size_t rank) const;
  /// Contiguous, unless the op is promised only channels-last.
  [[nodiscard]] Layout first_format() const;
  /// The proposal in the format whose turn it is.
  [[nodiscard]] Proposal in_format(const Proposal& proposal, std::size_t turn) const;

  /// Once it has this many cases, it takes no more.
  void limit_to(std::optional<std::size_t> count) { limit_ = count; }
  [[nodiscard]] std::size_t size() const { return cases_.size(); }
  std::vector<Case> take() { return std::move(cases_); }

 private:
  [[nodiscard]] bool selects(const DtypeRow& row) const;
  void keep(Case item);

  const Space& space_;
  Promise promise_;
  std::uint64_t seed_;
  std::vector<Dtype> dtypes_;
  std::optional<std::size_t> limit_;
  std::vector<Case> cases_;
  std::set<std::string> contents_;
  std::map<std::string, int> id_uses_;
  std::map<std::string, std::size_t> turns_;  ///< Taken so far, by label.
};

/// Lays the inputs out, and says so in the label.
Proposal in_layout(Proposal proposal, Layout layout);

/// Differs from case to case, so that no two share their values.
std::uint64_t seed_for(std::uint64_t run_seed, const Case& item);

/// Of the largest tensor that is present.
std::int64_t most_elements(const std::vector<TensorDesc>& tensors);

}  // namespace poolcheck::cases
