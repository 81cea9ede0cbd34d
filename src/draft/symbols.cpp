#include "draft/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace poolcheck::draft {
namespace {

/// Indices of symbols. The first stands for all of them once they are merged.
using Group = std::vector<std::size_t>;
using Groups = std::vector<Group>;

/// Trying every subset would take too many traces.
constexpr std::size_t kLargestSubset = 3;
constexpr std::size_t kMostGroupsForTriples = 8;
/// Sizes are halved no further, so that windows still fit.
constexpr std::int64_t kSmallSize = 16;

Group merged(const Groups& groups) {
  Group all;
  for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

/// Takes out of `groups` the subsets for which `take` holds, the smallest first.
template <class Take>
void take_subsets(Groups& groups, const Take& take) {
  const std::size_t largest = groups.size() <= kMostGroupsForTriples ? kLargestSubset : 2;
  for (std::size_t count = 1; count <= std::min(largest, groups.size());) {
    std::vector<char> chosen(groups.size());
    std::fill_n(chosen.begin(), count, 1);
    bool taken = false;
    do {
      Groups parts[2];
      for (std::size_t i = 0; i < groups.size(); ++i) parts[chosen[i] != 0].push_back(groups[i]);
      taken = take(parts[1]);
      if (taken) groups = parts[0];
    } while (!taken && std::ranges::prev_permutation(chosen).found);
    if (!taken) ++count;
  }
  if (groups.size() > largest && take(groups)) groups.clear();
}

class Ties {
 public:
  explicit Ties(Space& space) : space_(space), base_(space.smallest_example()) {}

  void apply() {
    const Groups classes = group_by(open_symbols(), [&](auto i) { return symbol(i).examples; });
    shrink_base(classes);
    Groups stuck;
    for (const Group& equal : classes) {
      if (const Group rest = split(equal); !rest.empty()) stuck.push_back(rest);
    }
    take_subsets(stuck, [&](const Groups& groups) { return relate(groups); });
    for (const Group& group : stuck) {
      symbol(group.front()).listed = true;
      merge(group);
    }
    for (const auto& [name, expression] : replacements_) space_.replace(name, expression);
  }

 private:
  Symbol& symbol(std::size_t index) { return space_.symbols[index]; }

  /// A size that an int param repeats is listed: the kernel may go by the param.
  Group open_symbols() {
    Group open;
    const Problem& problem = space_.problem();
    for (std::size_t index = 0; index < space_.symbols.size(); ++index) {
      const Literal size{symbol(index).examples.front()};
      symbol(index).listed =
          !problem.inputs.front().shape &&
          std::ranges::count(problem.examples.front().call.params, size, &Param::value) > 0;
      if (!symbol(index).listed) open.push_back(index);
    }
    return open;
  }

  template <class Key>
  static Groups group_by(const Group& symbols, const Key& key) {
    Groups groups;
    for (const std::size_t index : symbols) {
      const auto same = std::ranges::find(groups, key(index), [&](auto& g) { return key(g[0]); });
      same == groups.end() ? groups.push_back({index}) : same->push_back(index);
    }
    return groups;
  }

  /// Meta tensors let some wrong shapes through, such as a bias of any length. So ties are sought
  /// at sizes small enough for real tensors, where the reference takes any.
  void shrink_base(const Groups& classes) {
    if (space_.problem().inputs.front().shape) return;
    const auto halve = [&](const Group& group) {
      Point half = base_;
      for (const std::size_t i : group) half.values[i] /= half.values[i] > kSmallSize ? 2 : 1;
      if (half.values == base_.values || !takes(half)) return false;
      base_ = half;
      return true;
    };
    while (!space_.is_small(base_) &&
           (halve(merged(classes)) || std::ranges::any_of(classes, halve))) {
    }
  }

  bool takes(const Point& point) { return space_.allows(point) && space_.accepts(point); }

  bool can_change(const Group& group, std::int64_t factor, std::int64_t added) {
    Point point = base_;
    for (const std::size_t index : group)
      point.values[index] = factor * point.values[index] + added;
    return takes(point);
  }

  /// The input and the axis of a symbol that stands for one axis.
  std::pair<std::size_t, std::size_t> place_of(std::size_t index) {
    for (std::size_t input = 0;; ++input) {
      const auto& shape = space_.shapes.at(input);
      const auto axis = std::ranges::find(shape, symbol(index).name);
      if (axis != shape.end()) return {input, axis - shape.begin()};
    }
  }

  /// Equal for the same axis of inputs that hold matrices of one shape, as queries and keys do.
  Shape peer_key(std::size_t index) {
    if (space_.problem().inputs.front().shape) return {static_cast<std::int64_t>(index)};
    const auto [input, axis] = place_of(index);
    Shape key = space_.problem().examples.front().call.inputs[input].shape;
    if (key.size() > 2) std::fill(key.begin(), key.end() - 2, 0);
    key.push_back(static_cast<std::int64_t>(axis));
    return key;
  }

  /// Splits symbols of equal value into groups that can change apart, and gives what is left.
  /// Peers stay equal if they can: the examples do not show that the kernel lets them differ.
  Group split(const Group& equal) {
    const auto take = [&](const Groups& groups) {
      const Group group = merged(groups);
      if (!can_change(group, 1, 1) && !can_change(group, 2, 0)) return false;
      merge(group);
      return true;
    };
    Groups peers = group_by(equal, [&](auto index) { return peer_key(index); });
    // But not if that ties two axes of one input, which would keep a product of squares square.
    take_subsets(peers, [&](const Groups& groups) {
      const Group group = merged(groups);
      const Groups inputs = group_by(group, [&](auto index) { return place_of(index).first; });
      return inputs.size() == group.size() && take(groups);
    });
    Groups rest;
    for (const std::size_t index : merged(peers)) rest.push_back({index});
    take_subsets(rest, take);
    return merged(rest);
  }

  /// Ties groups of different values by a constant difference or a whole ratio, as the offsets of a
  /// batch are one more than its rows, and a rotary table is half as wide as a head.
  bool relate(Groups groups) {
    if (groups.size() < 2) return false;
    std::ranges::sort(groups, {}, [&](const Group& group) { return symbol(group[0]).examples[0]; });
    const Symbol& least = symbol(groups[0][0]);
    for (const bool by_ratio : {false, true}) {
      std::vector<std::pair<std::string, std::string>> found;
      for (const std::size_t index : merged(groups)) {
        const Symbol& other = symbol(index);
        if (&other == &least) continue;
        const std::int64_t ratio = other.examples[0] / std::max<std::int64_t>(1, least.examples[0]);
        const std::int64_t difference = other.examples[0] - least.examples[0];
        const auto follows = [&](std::int64_t from, std::int64_t to) {
          return to == (by_ratio ? ratio * from : from + difference);
        };
        if (!std::ranges::equal(least.examples, other.examples, follows)) break;
        found.emplace_back(other.name, difference == 0 ? least.name
                                       : by_ratio ? fmt::format("{} * {}", ratio, least.name)
                                                  : fmt::format("{} + {}", least.name, difference));
      }
      if (found.size() + 1 < merged(groups).size() ||
          !can_change(merged(groups), by_ratio ? 2 : 1, by_ratio ? 0 : 1))
        continue;
      replacements_.insert(replacements_.end(), found.begin(), found.end());
      return true;
    }
    return false;
  }

  void merge(const Group& group) {
    for (std::size_t i = 1; i < group.size(); ++i) {
      replacements_.emplace_back(symbol(group[i]).name, symbol(group[0]).name);
    }
  }

  Space& space_;
  Point base_;
  std::vector<std::pair<std::string, std::string>> replacements_;
};

void name_symbols(Space& space) {
  const Problem& problem = space.problem();
  const Call& call = problem.examples.front().call;
  std::set<std::string> taken(problem.outputs.begin(), problem.outputs.end());
  for (const TensorDesc& input : call.inputs) taken.insert(input.name);
  for (const Param& param : call.params) taken.insert(param.name);
  std::string_view letters = "MNKLPQRSTUVW";
  for (Symbol& symbol : space.symbols) {
    std::string name = symbol.name;
    while (!problem.inputs.front().shape && !letters.empty() &&
           !(symbol.listed && !symbol.varies()) && (name == symbol.name || taken.contains(name))) {
      name = letters.front();
      letters.remove_prefix(1);
    }
    while (!taken.insert(name).second) name += "_size";
    space.rename(symbol, name);
  }
}

/// The last multiple of the step, from `good` towards `bad`, that the reference takes.
std::int64_t last_taken(std::int64_t good, std::int64_t bad, std::int64_t step, const auto& takes) {
  while (std::abs(bad - good) > step) {
    const std::int64_t middle = (good / step + bad / step) / 2 * step;
    (takes(middle) ? good : bad) = middle;
  }
  return good;
}

void bound_symbol(Space& space, std::size_t index) {
  Symbol& symbol = space.symbols[index];
  const Point base = space.smallest_example();
  const std::int64_t start = base.values[index];
  // What the problem's own rules exclude needs no bound.
  const auto takes = [&](std::int64_t value) {
    const Point point = base.with(index, value);
    return !space.allows(point) || space.accepts(point);
  };
  const std::int64_t common = std::accumulate(symbol.examples.begin(), symbol.examples.end(), start,
                                              std::gcd<std::int64_t, std::int64_t>);
  const auto is_step = [&](std::int64_t step) {
    return common % step == 0 && takes(start + step) && takes(start + 2 * step);
  };
  while (symbol.step <= common && !is_step(symbol.step)) ++symbol.step;
  if (symbol.step > common) {
    symbol.listed = true;
    return;
  }
  const auto calls = [&](std::int64_t steps) {
    return space.trace(base.with(index, start + steps * symbol.step)).steps.size();
  };
  symbol.loops = calls(2) > calls(1);
  symbol.low =
      takes(symbol.step) ? symbol.step : last_taken(start, symbol.step, symbol.step, takes);
  if (const std::int64_t far = far_above(symbol, start); !takes(far)) {
    symbol.high =
        std::max(last_taken(start, far, symbol.step, takes), std::ranges::max(symbol.examples));
  }
  symbol.low = std::min(symbol.low, std::ranges::min(symbol.examples));
}

}  // namespace

void tie_symbols(Space& space) {
  Ties(space).apply();
  name_symbols(space);
}

void bound_symbols(Space& space) {
  for (std::size_t index = 0; index < space.symbols.size(); ++index) {
    if (!space.symbols[index].listed) bound_symbol(space, index);
  }
}

std::int64_t far_above(const Symbol& symbol, std::int64_t value) {
  // A prime number of steps, which no stride divides.
  return symbol.high.value_or(2 * value + (symbol.loops ? 3 : 67) * symbol.step);
}

}  // namespace poolcheck::draft
