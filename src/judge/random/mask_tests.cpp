#include "judge/random/mask_tests.hpp"

#include <ATen/ops/xlogy.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

namespace poolcheck::judge {
namespace {

/// The whole mask, its rows, its columns, its repeats and the other seed share the rate equally.
constexpr double kRateOfEachKind = kMaskFalseAlarmRate / 5;

/// A kernel that compares 16 random bits or a float16 with `p` keeps a share that is off by less.
constexpr double kChanceSlack = 0x1p-10;

/// Of `trials` independent events in one group, `hits` happened.
struct UnlikelyCount {
  std::int64_t group;
  double hits;
  double trials;

  [[nodiscard]] std::string beside(double chance) const {
    return fmt::format("{} of {} ({:.2f}%), where {:.2f}% is expected", hits, trials,
                       100 * hits / trials, 100 * chance);
  }
};

/// The group that is furthest from `chance`, if one is further than a right mask's would be at this
/// rate. By Chernoff's bound, the share of n events lies as far as s from q on a given side with a
/// probability below exp(-n KL(s, q)).
std::optional<UnlikelyCount> find_unlikely(const at::Tensor& hits, const at::Tensor& trials,
                                           double chance, double rate) {
  const at::Tensor count = trials.flatten().to(at::kDouble);
  const at::Tensor share = hits.flatten().to(at::kDouble) / count.clamp_min(1);
  const double slack = chance > 0 && chance < 1 ? 2 * kChanceSlack : 0;
  const at::Tensor nearest = share.clamp(chance - slack, chance + slack);
  const auto term = [](const at::Tensor& s, const at::Tensor& q) {
    return at::xlogy(s, s) - at::xlogy(s, q);
  };
  const at::Tensor surprise =
      (count * (term(share, nearest) + term(1 - share, 1 - nearest))).masked_fill(count == 0, 0);
  const auto worst = surprise.argmax().item<std::int64_t>();
  if (surprise[worst].item<double>() <= std::log(2 * static_cast<double>(count.numel()) / rate)) {
    return std::nullopt;
  }
  return UnlikelyCount{worst, hits.flatten()[worst].item<double>(), count[worst].item<double>()};
}

/// Distances at which a kernel may reuse random numbers: its block sizes, and each axis's stride.
std::set<std::int64_t> likely_periods(at::IntArrayRef shape, std::int64_t elements) {
  std::set<std::int64_t> periods;
  for (std::int64_t block = 1; block < elements; block *= 2) periods.insert(block);
  std::int64_t stride = 1;
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) periods.insert(stride *= *size);
  std::erase_if(periods, [&](std::int64_t period) { return 2 * period > elements; });
  return periods;
}

std::string find_repeat(const RandomMask& mask, double agree_chance) {
  const std::int64_t elements = mask.kept.numel();
  const std::set<std::int64_t> periods = likely_periods(mask.kept.sizes(), elements);
  for (const std::int64_t period : periods) {
    // Each element is in one pair at most, so the pairs are independent.
    const auto half = [&](const at::Tensor& whole, std::int64_t which) {
      const std::int64_t paired = elements - elements % (2 * period);
      return whole.flatten().narrow(0, 0, paired).view({-1, 2, period}).select(1, which);
    };
    const at::Tensor known = half(mask.known, 0) & half(mask.known, 1);
    const at::Tensor agree = (half(mask.kept, 0) == half(mask.kept, 1)) & known;
    if (const auto found = find_unlikely(agree.sum(), known.sum(), agree_chance,
                                         kRateOfEachKind / static_cast<double>(periods.size()))) {
      return fmt::format(
          "the mask has a pattern: elements {} apart are kept or dropped together in {}", period,
          found->beside(agree_chance));
    }
  }
  return "";
}

}  // namespace

std::string test_mask(const RandomMask& mask, double keep_chance) {
  if (mask.kept.numel() == 0) return "";
  const std::int64_t columns = mask.kept.dim() == 0 ? 1 : mask.kept.size(-1);
  const at::Tensor known = mask.known.reshape({-1, columns});
  const at::Tensor kept = mask.kept.reshape({-1, columns}) & known;
  if (const auto found = find_unlikely(kept.sum(), known.sum(), keep_chance, kRateOfEachKind)) {
    return "the elements kept are " + found->beside(keep_chance);
  }
  for (const std::int64_t axis : {1, 0}) {
    if (const auto found =
            find_unlikely(kept.sum(axis), known.sum(axis), keep_chance, kRateOfEachKind)) {
      return fmt::format("the mask has a pattern: the elements kept in {} {} are {}",
                         axis == 1 ? "row" : "column", found->group, found->beside(keep_chance));
    }
  }
  const double agree_chance = keep_chance * keep_chance + (1 - keep_chance) * (1 - keep_chance);
  if (std::string repeat = find_repeat(mask, agree_chance); !repeat.empty()) return repeat;
  const at::Tensor agree = (mask.kept == mask.other) & mask.known;
  if (const auto found = find_unlikely(agree.sum(), known.sum(), agree_chance, kRateOfEachKind)) {
    return "another seed did not give another mask: the elements that agree are " +
           found->beside(agree_chance);
  }
  return "";
}

}  // namespace poolcheck::judge
