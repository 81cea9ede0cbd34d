// The branches of a spec's rules.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "cases/recipes/general.hpp"
#include "cases/solver/branches.hpp"

namespace poolcheck::cases {
namespace {

/// Calls that are solved for one branch before it is left unreached.
constexpr int kMaxTries = 4;
constexpr std::size_t kMaxBranchCases = 16;

/// Divisors and quotients, as of key heads and the query heads of each. Ratios of 3 and 7 fill no
/// tile, 20 fills one and a part, and a quotient of 1 is a depthwise convolution.
constexpr auto kMultiples = std::to_array<std::pair<std::int64_t, std::int64_t>>(
    {{2, 7}, {8, 1}, {3, 2}, {2, 8}, {4, 3}, {2, 16}, {2, 20}});
constexpr std::size_t kMaxDivisibilities = 2;

class BranchSearch {
 public:
  explicit BranchSearch(const Explorer& explorer) : explorer_(explorer) {
    for (const Variant& variant : explorer.workloads()) keep(variant);
  }

  [[nodiscard]] bool has_taken(const Branch& branch) const {
    return std::ranges::count(taken_, branch) > 0;
  }

  /// A variant that takes the branch. An edit may first have to open the way to it.
  std::optional<Variant> reach(const NamedBranch& wanted) {
    int tries = 0;
    for (std::size_t known = 0; known < known_.size() && tries < kMaxTries; ++known) {
      Inversion inversion(explorer_.solver().values());
      steer(known_[known].trace, wanted.branch, inversion);
      for (const Repair& repair : inversion.take()) {
        if (tries++ == kMaxTries) break;
        std::optional<Variant> variant = explorer_.varied(known_[known].variant, {repair.edit});
        if (!variant) continue;
        if (wanted.is_listed) variant->setting.insert(variant->setting.begin(), repair.edit);
        const std::size_t before = taken_.size();
        keep(*variant);
        if (has_taken(wanted.branch)) return variant;
        // It is no case, so what it took is still to be reached.
        taken_.resize(before);
      }
    }
    return std::nullopt;
  }

 private:
  struct Known {
    Known(const spec::OpSpec& op, Variant own)
        : variant(std::move(own)), trace(op, spec::bind(op, variant.call)) {}
    Variant variant;
    Trace trace;
  };

  void keep(const Variant& variant) {
    for (const Branch& branch :
         branches_taken(known_.emplace_back(explorer_.op(), variant).trace)) {
      if (!has_taken(branch)) taken_.push_back(branch);
    }
  }

  const Explorer& explorer_;
  std::deque<Known> known_;
  std::vector<Branch> taken_;
};

/// An operand that may broadcast does so along one axis at a time.
void add_broadcast_axes(const Explorer& explorer, Suite& suite) {
  const Variant full = with_optional_inputs(explorer);
  const Trace trace(explorer.op(), spec::bind(explorer.op(), full.call));
  for (const Place& axis : trace.broadcast_axes()) {
    if (const std::optional<Variant> variant = explorer.varied(full, {{axis, integer(1)}})) {
      suite.add(
          telling(fmt::format("{}-broadcast-{}", full.call.inputs[axis.index].name, axis.item),
                  variant->call));
    }
  }
}

}  // namespace

std::vector<Variant> add_branches(const Explorer& explorer, Suite& suite) {
  BranchSearch search(explorer);
  std::vector<Variant> variants;
  std::size_t added = 0;
  for (const NamedBranch& wanted : branches_of(explorer.op())) {
    if (added == kMaxBranchCases || search.has_taken(wanted.branch)) continue;
    std::optional<Variant> variant = search.reach(wanted);
    if (!variant) continue;
    added += suite.add(telling(wanted.id, variant->call)) ? 1 : 0;
    if (wanted.is_listed) variants.push_back(std::move(*variant));
  }
  add_broadcast_axes(explorer, suite);
  return variants;
}

std::vector<Variant> add_multiples(const Explorer& explorer, Suite& suite) {
  const Variant full = with_optional_inputs(explorer);
  std::vector<Divisibility> rules =
      divisibilities(Trace(explorer.op(), spec::bind(explorer.op(), full.call)));
  rules.resize(std::min(rules.size(), kMaxDivisibilities));
  std::vector<Variant> variants;
  for (const auto& [divisor, quotient] : kMultiples) {
    for (const Divisibility& rule : rules) {
      std::optional<Variant> variant = explorer.varied(
          full, {{rule.divisor, integer(divisor)}, {rule.multiple, integer(divisor * quotient)}});
      if (!variant) continue;
      suite.add(telling(fmt::format("{}-groups-of-{}", divisor, quotient), variant->call));
      if (variants.size() < 2) variants.push_back(std::move(*variant));
    }
  }
  return variants;
}

}  // namespace poolcheck::cases
