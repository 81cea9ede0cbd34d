#include "cases/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/number_format.hpp"
#include "cases/layout.hpp"
#include "cases/solver/branches.hpp"
#include "cases/suite.hpp"
#include "ops/description.hpp"

namespace poolcheck::cases {
namespace {

/// For the sizes in turn, from the largest in the workloads. No two are equal or share a factor.
constexpr auto kOddSizes = std::to_array<std::int64_t>({67, 19, 11, 7, 13});
constexpr auto kOddCounts = std::to_array<std::int64_t>({3, 2, 5});
constexpr auto kEvenSizes = std::to_array<std::int64_t>({64, 32, 16, 8, 4, 2});
constexpr std::size_t kMaxWorkloads = 6;
/// Past this many elements, the other sizes are brought down to 1.
constexpr Cost kCostOfOnes{100'000, 40'000'000};
/// Each of attention's scores costs as much to judge as the products of a head this wide.
constexpr std::int64_t kLeastChargedHead = 32;

bool is_float(const TensorDesc& input) { return input.present && is_inexact(input.dtype); }

/// A matrix of int8 is a quantised weight, where wider integers are indices.
bool may_be_factor(const TensorDesc& input) {
  return is_float(input) || (input.dtype == Dtype::int8 && input.shape.size() > 1);
}

/// What two workloads must share to be one variant: all but sizes and params' numbers.
std::string structure_of(const Call& call) {
  std::string text;
  for (const TensorDesc& input : call.inputs) {
    text += fmt::format("{} {} {};", input.present, input.shape.size(), input.strides.empty());
    if (info(input.dtype).bytes == 1) text += info(input.dtype).name;
  }
  for (const Param& param : call.params) {
    const bool is_choice = param.value.get<bool>() || param.value.get<std::string>();
    text += is_choice || param.value.is_none() ? to_string(param.value) : "number";
  }
  return text;
}

std::string name_of(const Call& call, const Tie& tie) {
  const Place& first = tie.front();
  if (first.owner == Place::Owner::input) {
    return fmt::format("{}-axis-{}", call.inputs[first.index].name, first.item);
  }
  const auto& named = first.owner == Place::Owner::param ? call.params : call.symbols;
  const std::string& name = named[first.index].name;
  return first.item < 0 ? name : fmt::format("{}-item-{}", name, first.item);
}

}  // namespace

bool has_three_operands(const Call& call) {
  return std::ranges::count_if(call.inputs, [](const TensorDesc& input) {
           return is_float(input) && input.shape.size() >= 3;
         }) >= 3;
}

const Size* Variant::size_named(std::string_view name) const {
  const auto found = std::ranges::find(sizes, name, &Size::name);
  return found == sizes.end() ? nullptr : &*found;
}

const Size* Variant::size_at(const Place& place) const {
  const auto found = std::ranges::find_if(
      sizes, [&](const Size& size) { return std::ranges::count(size.tie, place) > 0; });
  return found == sizes.end() ? nullptr : &*found;
}

std::int64_t value_of(const Size& size, const Call& call) {
  const Literal value = value_at(call, size.tie.front());
  return value.get<std::int64_t>() == nullptr ? 0 : *value.get<std::int64_t>();
}

double Cost::over(const Cost& limit) const {
  return std::max(static_cast<double>(elements) / limit.elements,
                  static_cast<double>(flops) / limit.flops);
}

Explorer::Explorer(const Space& space) : space_(space), solver_(space.op) {
  const Call& first = space.examples.front().declared;
  const auto rank = [](const TensorDesc& input) {
    return std::pair(input.present ? element_count(input.shape) : -1, is_float(input));
  };
  main_input_ = std::ranges::max_element(first.inputs, {}, rank) - first.inputs.begin();
  const std::string family = ops::family_of(op());
  contracts_ = has_three_operands(first) && (family.empty() || family == "attention");

  std::set<std::string> structures;
  for (const Space::Example& example : space.examples) {
    const Call& call = example.declared;
    if (workloads_.size() == kMaxWorkloads || !structures.insert(structure_of(call)).second)
      continue;
    const Variant whole = variant_of(spec::bind(op(), example.call.call()), call);
    workloads_.push_back(with_proper_multiples(made_small(whole).value_or(whole), call));
  }
  for (const Size& size : base().sizes) {
    const auto is_strided = [](const spec::ParamSpec& param) {
      return role_of(param.name) == Role::stride;
    };
    // A grouped convolution's channels are tied by no equation.
    contracts_ =
        contracts_ || (!size.reaches_output && std::ranges::any_of(op().params, is_strided) &&
                       first.inputs.size() > 1);
    std::set<std::size_t> operands;
    for (const Place& place : size.tie) {
      if (place.is_axis() && may_be_factor(first.inputs[place.index])) operands.insert(place.index);
    }
    contracts_ = contracts_ || (!size.reaches_output && operands.size() > 1);
  }
}

std::optional<Variant> Explorer::made_small(const Variant& variant) const {
  Wishes wishes;
  std::size_t next_long = 0;
  std::size_t next_short = 0;
  for (const Size& size : variant.sizes) {
    const bool is_long = size.declared >= kLongSize || variant.sizes.size() <= 2;
    wishes.emplace_back(&size, is_long ? kOddSizes[next_long++ % kOddSizes.size()]
                                       : kOddCounts[next_short++ % kOddCounts.size()]);
  }
  const std::optional<SizedCall> small = sized(variant, wishes);
  if (!small) return std::nullopt;
  return variant_of(spec::bind(op(), small->call), variant.layout);
}

/// Odd sizes have few divisors, so a small call is apt to have one group, or groups of one. Where
/// the workload has neither, that would hide most faults of grouping from every fill.
Variant Explorer::with_proper_multiples(Variant small, const Call& declared) const {
  for (const Divisibility& rule : divisibilities(Trace(op(), spec::bind(op(), small.call)))) {
    const auto is_proper = [&](const Call& call) {
      const double divisor = number(value_at(call, rule.divisor)).value_or(1);
      return divisor > 1 && number(value_at(call, rule.multiple)).value_or(1) > divisor;
    };
    if (!is_proper(declared) || is_proper(small.call)) continue;
    const bool is_long = number(value_at(small.call, rule.multiple)).value_or(1) >= kLongSize;
    std::optional<Variant> proper =
        varied(small, {{rule.divisor, integer(3)}, {rule.multiple, integer(is_long ? 21 : 6)}});
    if (proper && is_proper(proper->call)) small = std::move(*proper);
  }
  return small;
}

Call Explorer::even(const Variant& variant) const {
  Wishes wishes;
  for (const Size& size : variant.sizes) {
    const std::int64_t even = kEvenSizes[std::min(wishes.size(), kEvenSizes.size() - 1)];
    const bool is_long = size.declared >= kLongSize || variant.sizes.size() <= 2;
    wishes.emplace_back(&size, is_long ? even : size.declared);
  }
  // Halving keeps them even, where `sized` would make them odd. Vectors lie along the last axis.
  const auto room = [&](const Wishes::value_type& wish) {
    const bool is_last = std::ranges::any_of(wish.first->tie, [&](const Place& place) {
      return place.is_axis() && place.index == main_input_ &&
             place.item == std::ssize(variant.call.inputs[main_input_].shape) - 1;
    });
    return is_last ? 0 : wish.second;
  };
  while (wishes.size() > 1) {
    const std::optional<spec::Binding> solved = solve(variant, wishes);
    const auto next = std::ranges::max_element(wishes.begin() + 1, wishes.end(), {}, room);
    if (!solved || cost_of(*solved).over(kUsualCost) <= 1 || room(*next) < 4) break;
    next->second /= 2;
  }
  const std::optional<SizedCall> found = sized(variant, wishes);
  return found ? found->call : variant.call;
}

std::int64_t Explorer::largest_declared(const Call& call, const Tie& tie) const {
  std::int64_t largest = 0;
  for (const Space::Example& example : space_.examples) {
    for (Place place : tie) {
      // Where ranks differ, axes match from the right.
      if (place.is_axis()) {
        place.item += std::ssize(example.declared.inputs[place.index].shape) -
                      std::ssize(call.inputs[place.index].shape);
        if (place.item < 0) continue;
      }
      const Literal value = value_at(example.declared, place);
      if (const auto* size = value.get<std::int64_t>()) largest = std::max(largest, *size);
    }
  }
  return largest;
}

/// A spec may leave it to the reference that two sizes are equal. An axis that no rule reads stays
/// equal to another input's axis that it equals in every workload, if those have several values.
void Explorer::tie_unread_axes(const Trace& trace, const Call& call, std::vector<Tie>& ties) const {
  const auto always_equal = [&](const Place& one, const Place& other) {
    std::set<std::string> values;
    for (const Space::Example& example : space_.examples) {
      if (structure_of(example.declared) != structure_of(call)) continue;
      const Literal value = value_at(example.declared, one);
      if (value != value_at(example.declared, other)) return false;
      values.insert(to_string(value));
    }
    return !values.empty();
  };
  for (std::size_t own = ties.size(); own-- > 0;) {
    const Place place = ties[own].front();
    const bool is_declared = place.is_axis() && !op().inputs[place.index].axes.empty();
    if (ties[own].size() > 1 || !place.is_axis() || is_declared || trace.is_read(place)) continue;
    const auto partner = std::ranges::find_if(ties.rbegin(), ties.rend(), [&](const Tie& tie) {
      const auto is_own = [&](const Place& other) { return other.index == place.index; };
      return tie.front().is_axis() && std::ranges::none_of(tie, is_own) &&
             always_equal(place, tie.front());
    });
    if (partner == ties.rend()) continue;
    partner->push_back(place);
    std::ranges::sort(*partner);
    ties.erase(ties.begin() + own);
  }
}

Variant Explorer::variant_of(const spec::Binding& binding, const Call& layout) const {
  const Call& call = binding.call;
  const Trace trace(op(), binding);
  Variant variant{.call = laid_out_like(call, layout), .layout = layout, .ties = trace.ties()};
  tie_unread_axes(trace, variant.call, variant.ties);
  for (const Tie& tie : variant.ties) {
    if (trace.is_determined(tie)) continue;
    const std::string symbol = trace.symbol_of(tie);
    const auto is_float_axis = [&](const Place& place) {
      return !place.is_axis() || is_float(call.inputs[place.index]);
    };
    variant.sizes.push_back({.name = symbol.empty() ? name_of(call, tie) : symbol,
                             .tie = tie,
                             .declared = largest_declared(call, tie),
                             .reaches_output = trace.reaches_output(tie),
                             .has_floats = std::ranges::any_of(tie, is_float_axis) ||
                                           std::ranges::none_of(call.inputs, is_float)});
  }
  // Of equal sizes, the later axis gets the larger value.
  std::ranges::reverse(variant.sizes);
  std::ranges::stable_sort(variant.sizes, std::greater(), &Size::declared);
  return variant;
}

std::optional<Variant> Explorer::varied(const Variant& from, std::vector<Edit> edits) const {
  std::ranges::copy_if(from.setting, std::back_inserter(edits), [&, own = edits](const Edit& edit) {
    return std::ranges::count(own, edit.place, &Edit::place) == 0;
  });
  // The ties may hold for the old setting alone, as those of a transposed operand do.
  const std::optional<spec::Binding> solved = solver_.solve(from.call, edits);
  const auto is_kept = [&](const Edit& edit) {
    return value_at(solved->call, edit.place) == edit.value;
  };
  if (!solved || !is_kept(edits.front())) return std::nullopt;
  Variant variant = variant_of(*solved, from.layout);
  std::ranges::copy_if(edits, std::back_inserter(variant.setting), [&](const Edit& edit) {
    const bool is_shape =
        edit.place.owner == Place::Owner::input && edit.place.item >= Place::kWhole;
    return is_kept(edit) && !is_shape && tie_with(variant.ties, edit.place.with_item(0)) == nullptr;
  });
  if (cost_of(*solved).over(kUsualCost) <= 1) return variant;
  if (variant.sizes.empty()) return variant;
  Wishes kept;
  for (const Edit& edit : edits) {
    const Size* size = variant.size_at(edit.place);
    if (size != nullptr && std::ranges::count(kept, size, &Wishes::value_type::first) == 0)
      kept.emplace_back(size, value_of(*size, variant.call));
  }
  if (kept.empty())
    kept.emplace_back(&variant.sizes.front(), value_of(variant.sizes.front(), variant.call));
  const std::optional<SizedCall> small = sized(variant, kept, kMaxCost, kept.size());
  if (!small) return std::nullopt;
  variant.call = small->call;
  return variant;
}

std::int64_t Explorer::largest(const Size& size) const {
  const std::optional<spec::Binding> solved = solve(base(), {{&size, kPastGridLimit}});
  return solved ? value_of(size, solved->call) : kPastGridLimit;
}

Cost Explorer::cost_of(const spec::Binding& binding) const {
  Cost cost{std::max(most_elements(binding.call.inputs), most_elements(binding.outputs))};
  const bool attends = contracts_ && has_three_operands(binding.call);
  double flops = 0;
  if (binding.predicted) {
    flops = binding.predicted->flops;
  } else if (contracts_ || binding.call.inputs.size() > 1) {
    // As for a matrix product, whose FLOPs are twice the root of the product of its three sizes.
    double longest = 1;
    for (const TensorDesc& input : binding.call.inputs) {
      for (const std::int64_t size : input.shape) longest = std::max<double>(longest, size);
    }
    flops = std::max<double>(most_elements(binding.outputs), 1) *
            (attends ? 4 * longest : std::sqrt(cost.elements));
  }
  if (attends && !binding.call.inputs[main_input_].shape.empty()) {
    const auto head = static_cast<double>(binding.call.inputs[main_input_].shape.back());
    flops *= kLeastChargedHead / std::clamp<double>(head, 1, kLeastChargedHead);
  }
  cost.flops = static_cast<std::int64_t>(std::min(flops, 0x1p62));
  return cost;
}

std::optional<spec::Binding> Explorer::solve(const Variant& variant, const Wishes& wishes,
                                             bool first_wish_leads) const {
  std::vector<Edit> edits;
  for (const auto& [size, value] : wishes) edits.push_back({size->tie.front(), integer(value)});
  edits.insert(edits.begin() + (first_wish_leads && !edits.empty() ? 1 : 0),
               variant.setting.begin(), variant.setting.end());
  return solver_.solve(variant.call, edits, variant.ties);
}

std::optional<SizedCall> Explorer::sized(const Variant& variant, const Wishes& given,
                                         const Cost& limit, std::size_t kept) const {
  Wishes wishes = given;
  for (const Size& size : variant.sizes) {
    if (std::ranges::count(given, &size, &Wishes::value_type::first) == 0) {
      wishes.emplace_back(&size, value_of(size, variant.call));
    }
  }
  const auto others = wishes.begin() + std::min(kept, wishes.size());
  // A count outranks a length, which loses less by being rounded to a multiple of it.
  std::ranges::stable_sort(others, wishes.end(), {},
                           [](const Wishes::value_type& wish) { return wish.first->declared; });
  // The setting may round the first wish, as `groups` rounds the channels, but not undo it.
  bool leads = false;
  std::optional<spec::Binding> best = solve(variant, wishes, leads);
  if (!wishes.empty() && !variant.setting.empty()) {
    const auto [first, wanted] = wishes.front();
    leads = !best || 4 * std::abs(value_of(*first, best->call) - wanted) > wanted;
    if (leads) best = solve(variant, wishes, leads);
  }
  if (!best) return std::nullopt;

  // Counts give way before lengths, and the longest of those first.
  Cost of_ones = kCostOfOnes;
  if (!wishes.empty()) of_ones.elements = std::max(of_ones.elements, 3 * wishes.front().second);
  of_ones = {std::min(of_ones.elements, limit.elements), std::min(of_ones.flops, limit.flops)};
  for (const auto& [goal, least] : {std::pair(kUsualCost, 2), std::pair(of_ones, 1)}) {
    std::set<const Size*> stuck;
    for (double over = 0; (over = cost_of(*best).over(goal)) > 1;) {
      const auto readiness = [&, floor = least](const Wishes::value_type& wish) {
        const bool can_shrink = !stuck.contains(wish.first) && wish.second > floor;
        return std::tuple(can_shrink, wish.first->declared < kLongSize, wish.second);
      };
      const auto next = std::ranges::max_element(others, wishes.end(), {}, readiness);
      if (next == wishes.end() || !std::get<0>(readiness(*next))) break;
      const std::int64_t before = next->second;
      // One size does not take all of the cut while others could share it.
      const auto smaller = static_cast<std::int64_t>(before / std::clamp(over, 1.5, 8.0));
      const auto helps = [&](std::int64_t value) {
        next->second = value;
        std::optional<spec::Binding> tried = solve(variant, wishes, leads);
        const bool is_cheaper = tried && cost_of(*tried).over(goal) < over;
        if (is_cheaper) best = std::move(tried);
        return is_cheaper;
      };
      const std::int64_t odd =
          std::max<std::int64_t>(smaller > 3 ? (smaller - 1) | 1 : smaller, least);
      // The rules may round a small cut back up.
      if (helps(odd) || (value_of(*next->first, best->call) == before && helps((odd + least) / 2)))
        continue;
      next->second = before;
      stuck.insert(next->first);
    }
  }
  const Cost cost = cost_of(*best);
  if (cost.over(limit) > 1) return std::nullopt;
  return SizedCall{laid_out_like(std::move(best->call), variant.layout), cost};
}

}  // namespace poolcheck::cases
