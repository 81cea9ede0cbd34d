// Params, optional inputs and ranks: each alone, and then in pairs.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <tuple>
#include <utility>

#include "base/params.hpp"
#include "cases/recipes/general.hpp"
#include "cases/rng.hpp"
#include "cases/solver/branches.hpp"

namespace poolcheck::cases {
namespace {

constexpr std::size_t kMaxLevels = 6;
constexpr std::size_t kMaxSingles = 24;
constexpr std::size_t kMaxPairedLevels = 4;
constexpr int kMaxPairRows = 8;
/// Of so many random rows, the one with the most new pairs is taken.
constexpr int kRowDraws = 24;
constexpr std::size_t kMaxRank = 5;

/// A param or an optional input, and the values that it can have. The base's comes first.
struct Factor {
  Place place;
  std::vector<Literal> levels;
};

/// A value as part of an id: `neg1`, `2x1`.
std::string spelt(const Literal& value) {
  std::string text;
  for (const char letter : to_string(value)) {
    if (letter == '-') {
      text += text.ends_with('e') ? "-" : "neg";
    } else if (letter == ',') {
      text += 'x';
    } else if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.') {
      text += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return text.empty() ? "empty" : text;
}

std::string label_of(const spec::OpSpec& op, const Edit& edit) {
  if (edit.place.item == Place::kPresence) {
    return (is_true(edit.value) ? "with-" : "without-") + op.inputs[edit.place.index].name;
  }
  const std::string& name = op.params[edit.place.index].name;
  // An id names its strings anyway.
  return edit.value.get<std::string>() ? name : fmt::format("{}-{}", name, spelt(edit.value));
}

std::vector<Factor> factors_of(const Explorer& explorer) {
  const Variant& base = explorer.base();
  std::vector<Factor> factors;
  for (std::size_t input = 0; input < base.call.inputs.size(); ++input) {
    const bool present = base.call.inputs[input].present;
    if (!explorer.op().inputs[input].optional) continue;
    factors.push_back({Place::of_input(input, Place::kPresence), {{present}, {!present}}});
  }
  for (std::size_t param = 0; param < base.call.params.size(); ++param) {
    Factor factor{Place::of_param(param), {base.call.params[param].value}};
    if (tie_with(base.ties, factor.place) != nullptr) continue;
    if (tie_with(base.ties, factor.place.with_item(0)) != nullptr) {
      // It lists sizes, which vary as sizes do. Its length is left to vary.
      Literal::List longer = *factor.levels.front().get<Literal::List>();
      longer.insert(longer.begin(), integer(3));
      factor.levels.push_back({std::move(longer)});
    } else {
      std::vector<Literal> values = explorer.solver().values()[param];
      std::erase(values, factor.levels.front());
      // A spec with many workloads has many values of its own, which come first and are run anyway.
      const auto extra =
          std::max<std::int64_t>(std::ssize(values) - 2 * std::int64_t{kMaxLevels}, 0);
      factor.levels.insert(factor.levels.end(), values.begin() + extra, values.end());
    }
    factors.push_back(std::move(factor));
  }
  return factors;
}

/// A mode often has arithmetic of its own.
void add_mode_fills(Suite& suite, const std::string& label, const Call& call) {
  suite.add(filled(label, call, Fill::wide));
  suite.add(filled(label, call, Fill::steep));
}

/// Each level alone. Drops the levels that the rules refuse.
std::vector<Variant> add_singles(const Explorer& explorer, Suite& suite,
                                 std::vector<Factor>& factors) {
  std::vector<Variant> singles;
  std::size_t modes = 0;
  for (std::size_t level = 1; level <= kMaxLevels; ++level) {
    for (Factor& factor : factors) {
      std::optional<Variant> variant;
      while (!variant && level < factor.levels.size()) {
        variant = explorer.varied(explorer.base(), {{factor.place, factor.levels[level]}});
        if (!variant) factor.levels.erase(factor.levels.begin() + level);
      }
      if (!variant || (level > 1 && singles.size() >= kMaxSingles)) continue;
      const Literal& value = factor.levels[level];
      const std::string label = label_of(explorer.op(), {factor.place, value});
      suite.add(telling(label, variant->call));
      const bool is_mode = value.get<std::string>() != nullptr;
      if (is_mode && modes++ < 3) add_mode_fills(suite, label, variant->call);
      singles.push_back(std::move(*variant));
    }
  }
  std::erase_if(factors, [](const Factor& factor) { return factor.levels.size() < 2; });
  return singles;
}

/// A window or a count acts differently below, at and above the size that it meets.
void add_params_at_sizes(const Explorer& explorer, Suite& suite,
                         const std::vector<Factor>& factors) {
  const Variant& base = explorer.base();
  const std::vector<Divisibility> rules =
      divisibilities(Trace(explorer.op(), spec::bind(explorer.op(), base.call)));
  std::vector<std::size_t> params;
  for (const Factor& factor : factors) {
    // add_multiples has the cases for a divisor.
    if (factor.place.owner != Place::Owner::param ||
        std::ranges::count(rules, factor.place, &Divisibility::divisor) > 0) {
      continue;
    }
    const spec::ParamSpec& param = explorer.op().params[factor.place.index];
    if (param.type.admits(integer(2)) && !param.type.admits({0.5}) &&
        role_of(param.name) == Role::other && hinted_values(param.name).empty()) {
      params.push_back(factor.place.index);
    }
  }
  for (std::size_t turn = 0; turn < 2 && !params.empty(); ++turn) {
    const std::size_t param = params[turn % params.size()];
    const std::size_t rank = turn / params.size();
    if (rank >= base.sizes.size()) return;
    const Size& size = base.sizes[rank];
    const std::int64_t value = value_of(size, base.call);
    for (const auto& [word, step] : {std::pair("below", -1), {"at", 0}, {"above", 1}}) {
      const auto variant = explorer.varied(base, {{Place::of_param(param), integer(value + step)},
                                                  {size.tie.front(), integer(value)}});
      if (!variant || value + step < 1) continue;
      suite.add(telling(fmt::format("{}-{}-{}", explorer.op().params[param].name, word, size.name),
                        variant->call));
    }
  }
}

/// A level of each factor.
using Row = std::vector<std::int64_t>;
/// Two factors, each with a level.
using Pair = std::array<std::int64_t, 4>;

/// Without those that have a level of the base's: they were tried when the other level was alone.
std::vector<Pair> pairs_in(const Row& row) {
  std::vector<Pair> pairs;
  for (std::int64_t one = 0; one < std::ssize(row); ++one) {
    for (std::int64_t other = 0; other < one; ++other) {
      if (row[one] > 0 && row[other] > 0) pairs.push_back({one, row[one], other, row[other]});
    }
  }
  return pairs;
}

/// Rows in which every level of a factor meets every level of another, as far as few rows can.
std::vector<Variant> add_pairs(const Explorer& explorer, Suite& suite,
                               const std::vector<Factor>& factors) {
  std::set<Pair> covered;
  Rng rng(0);
  std::vector<Variant> variants;
  for (int turn = 0; turn < kMaxPairRows; ++turn) {
    Row best;
    std::int64_t most = 0;
    for (int draw = 0; draw < kRowDraws; ++draw) {
      Row row;
      for (const Factor& factor : factors) {
        row.push_back(rng.between(0, std::min(factor.levels.size(), kMaxPairedLevels) - 1));
      }
      const auto fresh = std::ranges::count_if(
          pairs_in(row), [&](const Pair& pair) { return !covered.contains(pair); });
      if (fresh > most) std::tie(best, most) = std::pair(row, fresh);
    }
    if (most == 0) break;
    for (const Pair& pair : pairs_in(best)) covered.insert(pair);
    std::vector<Edit> edits;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      if (best[i] > 0) edits.push_back({factors[i].place, factors[i].levels[best[i]]});
    }
    std::ranges::rotate(edits, edits.begin() + turn % std::ssize(edits));
    if (std::optional<Variant> variant = explorer.varied(explorer.base(), edits)) {
      suite.add(telling("settings", variant->call));
      variants.push_back(std::move(*variant));
    }
  }
  return variants;
}

std::vector<std::size_t> ranks_of(const Call& call) {
  std::vector<std::size_t> ranks;
  ranks.reserve(call.inputs.size());
  for (const TensorDesc& input : call.inputs) ranks.push_back(input.shape.size());
  return ranks;
}

/// The input with axes dropped from its front, or small ones added there.
std::optional<Variant> with_rank(const Explorer& explorer, std::size_t input, std::size_t rank) {
  Shape shape = explorer.base().call.inputs[input].shape;
  while (shape.size() > rank) shape.erase(shape.begin());
  while (shape.size() < rank) shape.insert(shape.begin(), shape.size() % 2 == 0 ? 3 : 2);
  const Place place = Place::of_input(input, Place::kWhole);
  const std::optional<spec::Binding> solved =
      explorer.solver().solve(explorer.base().call, std::vector<Edit>{{place, integers(shape)}});
  if (!solved || solved->call.inputs[input].shape.size() != rank) return std::nullopt;
  return explorer.varied(explorer.variant_of(*solved, explorer.base().layout),
                         {{place, value_at(solved->call, place)}});
}

/// Only from rank 3 has an axis neighbours on both sides.
void add_axes(const Explorer& explorer, Suite& suite, const Variant& deep,
              std::vector<Variant>& variants) {
  for (std::size_t param = 0; param < explorer.op().params.size(); ++param) {
    if (role_of(explorer.op().params[param].name) != Role::axis) continue;
    for (const Literal& value : hinted_values(explorer.op().params[param].name)) {
      std::optional<Variant> variant = explorer.varied(deep, {{Place::of_param(param), value}});
      if (!variant || ranks_of(variant->call) != ranks_of(deep.call)) continue;
      suite.add(telling("rank-3", variant->call));
      if (value == integer(1)) variants.push_back(std::move(*variant));
    }
  }
}

}  // namespace

Variant with_optional_inputs(const Explorer& explorer) {
  Variant variant = explorer.base();
  for (std::size_t input = 0; input < variant.call.inputs.size(); ++input) {
    if (variant.call.inputs[input].present) continue;
    const auto more =
        explorer.varied(variant, {{Place::of_input(input, Place::kPresence), {true}}});
    const auto keeps_dtype = [&](const TensorDesc& now, const TensorDesc& before) {
      return !before.present || now.dtype == before.dtype;
    };
    if (more && std::ranges::equal(more->call.inputs, variant.call.inputs, keeps_dtype))
      variant = *more;
  }
  return variant;
}

std::vector<Variant> add_params(const Explorer& explorer, Suite& suite) {
  for (const Variant& variant : explorer.workloads()) {
    if (&variant != &explorer.base()) suite.add(telling("settings-of-workload", variant.call));
  }
  std::vector<Factor> factors = factors_of(explorer);
  std::vector<Variant> singles = add_singles(explorer, suite, factors);
  add_params_at_sizes(explorer, suite, factors);
  std::vector<Variant> variants = add_pairs(explorer, suite, factors);
  singles.resize(std::min(singles.size(), kMaxPairedLevels));
  std::ranges::move(singles, std::back_inserter(variants));
  return variants;
}

std::vector<Variant> add_ranks(const Explorer& explorer, Suite& suite) {
  const Call& call = explorer.base().call;
  std::set<std::vector<std::size_t>> seen;
  std::vector<Variant> variants;
  for (std::size_t turn = 0; turn < call.inputs.size(); ++turn) {
    const std::size_t input = (explorer.main_input() + turn) % call.inputs.size();
    const std::vector<std::string>& axes = explorer.op().inputs[input].axes;
    const bool is_fixed = !axes.empty() && std::ranges::count(axes, "...") == 0;
    if (!call.inputs[input].present || is_fixed) continue;
    // Where nothing ties the inputs' ranks, the reference most likely does.
    if (turn > 0 && !seen.empty()) break;
    for (std::size_t rank = 1; rank <= kMaxRank; ++rank) {
      const std::optional<Variant> variant = with_rank(explorer, input, rank);
      if (!variant) continue;
      const bool is_new = ranks_of(variant->call) != ranks_of(call);
      if (is_new && !seen.insert(ranks_of(variant->call)).second) continue;
      if (is_new) suite.add(telling(fmt::format("rank-{}", rank), variant->call));
      if (is_new && rank < kMaxRank) variants.push_back(*variant);
      if (rank == 3 && turn == 0) add_axes(explorer, suite, *variant, variants);
    }
  }
  return variants;
}

}  // namespace poolcheck::cases
