// Each size at several counts of whole tiles, with and without a remainder.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cases/recipes/general.hpp"

namespace poolcheck::cases {
namespace {

/// The most telling first. For each tile of 16 to 256 there are 0 to 4 whole tiles and more, with
/// remainders of 1, of all but 1, and of whole vectors of 2, 4, 8, 16 and 32, and with none.
constexpr auto kLengths = std::to_array<std::int64_t>(
    {263, 1031, 131, 1,   4133, 1000, 520, 1024, 397, 200, 2082, 1281, 12301, 768, 256,
     67,  128,  96,  127, 64,   100,  33,  48,   57,  23,  16,   12,   7,     3,   2});
/// For a size that the workloads keep short, in an op with many sizes.
constexpr auto kCounts = std::to_array<std::int64_t>({1, 131, 37, 16, 12, 7, 4, 3, 2});
/// With no more sizes than this, each gets every length.
constexpr std::size_t kFewSizes = 3;
/// Longer lengths each lead a case.
constexpr std::int64_t kLongestPartner = 400;
constexpr std::size_t kMaxCases = 56;
/// What the cases above the usual cost may add up to.
constexpr Cost kTotalCost{2'000'000, 700'000'000};

class TileSizes {
 public:
  TileSizes(const Explorer& explorer, Suite& suite, const std::vector<Variant>& variants)
      : explorer_(explorer), suite_(suite), variants_(variants) {
    const std::vector<Size>& sizes = explorer.base().sizes;
    for (const Size& size : sizes) {
      const bool is_long =
          size.has_floats && (size.declared >= kLongSize || sizes.size() <= kFewSizes);
      Shape& left = left_[size.name];
      left =
          is_long ? Shape(kLengths.begin(), kLengths.end()) : Shape(kCounts.begin(), kCounts.end());
      // Lengths past what the rules allow would all come to the same call.
      const std::int64_t largest = explorer.largest(size);
      std::erase_if(left, [&](std::int64_t length) { return length > largest; });
    }
  }

  void add_all() {
    for (bool any_left = true; any_left;) {
      any_left = false;
      for (const Size& size : explorer_.base().sizes) {
        Shape& left = left_[size.name];
        if (left.empty() || added_ == kMaxCases) continue;
        any_left = true;
        const std::int64_t length = left.front();
        left.erase(left.begin());
        // Its setting may make the length too costly.
        const Variant& variant = next_variant(size.name);
        if (!add(variant, size.name, length) && &variant != &explorer_.base())
          add(explorer_.base(), size.name, length);
      }
    }
  }

 private:
  /// Every other case has the settings of a workload, since those have the tuned paths.
  const Variant& next_variant(const std::string& name) {
    const std::size_t turn = turns_[name]++;
    const std::size_t declared = explorer_.workloads().size();
    const bool is_declared = turn % 2 == 0 || variants_.size() == declared;
    const std::size_t index = is_declared
                                  ? turn / 2 % declared
                                  : declared + further_turn_++ % (variants_.size() - declared);
    return variants_[index].size_named(name) != nullptr ? variants_[index] : explorer_.base();
  }

  /// The other sizes take the longest lengths that they still lack and that fit beside the first.
  Explorer::Wishes wishes_for(const Variant& variant, const Size& first, std::int64_t length) {
    Explorer::Wishes wishes = {{&first, length}};
    const std::size_t count = variant.sizes.size();
    for (std::size_t step = 0; step < count && wishes.size() < 3; ++step) {
      const Size& other = variant.sizes[(added_ + step) % count];
      const auto left = left_.find(other.name);
      if (&other == &first || left == left_.end()) continue;
      // A second long size gets the room, and a third what is left of the larger of the two.
      const std::int64_t beside = wishes.size() == 1 ? length : std::max(length, wishes[1].second);
      const std::int64_t room = std::min(kUsualCost.elements / beside, kLongestPartner);
      std::int64_t best = other.declared >= kLongSize ? std::min<std::int64_t>(room, 131) : 0;
      std::int64_t lacking = 0;
      for (const std::int64_t each : left->second) {
        if (each <= room && each != length && each > 1) lacking = std::max(lacking, each);
      }
      best = lacking > 0 ? lacking : best;
      if (best > 1) wishes.emplace_back(&other, best);
    }
    return wishes;
  }

  /// False if no call was found.
  bool add(const Variant& variant, const std::string& name, std::int64_t length) {
    const Size& size = *variant.size_named(name);
    const Cost limit{
        std::clamp(kTotalCost.elements - spent_.elements, 2 * kUsualCost.elements,
                   kMaxCost.elements),
        std::clamp(kTotalCost.flops - spent_.flops, 2 * kUsualCost.flops, kMaxCost.flops)};
    std::optional<SizedCall> found =
        explorer_.sized(variant, wishes_for(variant, size, length), limit);
    // A rule may hold the other sizes at their wishes, as it holds heads to a multiple of groups.
    if (!found) found = explorer_.sized(variant, {{&size, length}}, limit);
    if (!found) return false;
    const std::int64_t value = value_of(size, found->call);
    // The rules may round several lengths to one value.
    if (value != length && led_[name].contains(value)) return true;
    if (!suite_.add(telling(fmt::format("{}-{}", name, value), found->call))) return false;
    ++added_;
    led_[name].insert(value);
    if (found->cost.over(kUsualCost) > 2) {
      spent_ = {spent_.elements + found->cost.elements, spent_.flops + found->cost.flops};
    }
    for (const Size& each : variant.sizes) {
      // A size of 1 has a case of its own, in which the others are long.
      const std::int64_t reached = value_of(each, found->call);
      if (reached > 1 && left_.contains(each.name)) std::erase(left_[each.name], reached);
    }
    return true;
  }

  const Explorer& explorer_;
  Suite& suite_;
  const std::vector<Variant>& variants_;
  std::map<std::string, Shape> left_;                  ///< By size, the lengths not yet reached.
  std::map<std::string, std::set<std::int64_t>> led_;  ///< By size, the values that name a case.
  std::map<std::string, std::size_t> turns_;
  std::size_t further_turn_ = 0;
  std::size_t added_ = 0;
  Cost spent_;
};

}  // namespace

void add_tile_sizes(const Explorer& explorer, Suite& suite, const std::vector<Variant>& variants) {
  TileSizes(explorer, suite, variants).add_all();
}

}  // namespace poolcheck::cases
