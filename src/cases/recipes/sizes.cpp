// Sizes at their extremes: empty, 1, equal, near the workloads', and far.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cases/recipes/general.hpp"
#include "cases/rng.hpp"

namespace poolcheck::cases {
namespace {

/// A float16 sum of ones stops at 2,048.
constexpr std::int64_t kLongSum = 6400;
/// Several blocks, whose partial results a kernel must combine.
constexpr std::int64_t kLongRow = 4501;
constexpr std::size_t kMaxFarSizes = 4;
constexpr std::size_t kMaxNearWorkloads = 3;
constexpr Cost kFarCost{600'000, 300'000'000};
constexpr Cost kThoroughCost{4'000'000, 4'000'000'000};
constexpr int kRandomCases = 40;

/// The size along the main input's rows, or null.
const Size* row_size(const Explorer& explorer) {
  const Variant& base = explorer.base();
  if (base.call.inputs.empty()) return nullptr;
  const std::size_t input = explorer.main_input();
  const auto rank = static_cast<int>(base.call.inputs[input].shape.size());
  return rank == 0 ? nullptr : base.size_at(Place::of_input(input, rank - 1));
}

/// The leading axis of the first input whose leading axis is an output's too, or null.
const Size* batch_size(const Explorer& explorer) {
  const Variant& base = explorer.base();
  const Size* batch = nullptr;
  for (std::size_t input = base.call.inputs.size(); input-- > 0;) {
    const Size* size = base.size_at(Place::of_input(input, 0));
    if (size != nullptr && (size->reaches_output || batch == nullptr || !batch->reaches_output)) {
      batch = size;
    }
  }
  return batch;
}

/// Nothing unless the size comes within a factor of two of the value.
std::optional<Call> with_size(const Explorer& explorer, const Size& size, std::int64_t value,
                              const Cost& limit = kMaxCost) {
  std::optional<SizedCall> found = explorer.sized(explorer.base(), {{&size, value}}, limit);
  if (!found || 2 * value_of(size, found->call) < value) return std::nullopt;
  return std::move(found->call);
}

void add_empty_batch(const Explorer& explorer, Suite& suite) {
  const Size* batch = batch_size(explorer);
  if (batch == nullptr) return;
  Proposal proposal{"empty-batch", explorer.base().call, Fill::normal, /*may_be_empty=*/true};
  for (const Place& place : batch->tie) apply(proposal.call, {place, integer(0)});
  proposal.call = laid_out_like(std::move(proposal.call), explorer.base().layout);
  suite.add(proposal);
}

/// Several tiles along two axes of the outputs at once, for kernels that reorder their tiles.
void add_many_tiles(const Explorer& explorer, Suite& suite) {
  const Variant full = with_optional_inputs(explorer);
  Shape lengths = {290, 395};
  Explorer::Wishes wishes;
  for (const Size& size : full.sizes) {
    if (!size.has_floats || (size.declared < kLongSize && full.sizes.size() > 3)) continue;
    const bool is_tiled =
        size.reaches_output && !lengths.empty() && explorer.largest(size) >= lengths.back();
    wishes.emplace_back(&size, is_tiled ? lengths.back() : 72);
    if (is_tiled) lengths.pop_back();
  }
  std::ranges::stable_sort(wishes, std::greater(), &Explorer::Wishes::value_type::second);
  const std::optional<spec::Binding> solved = explorer.solve(full, wishes);
  if (wishes.size() > 1 && solved && explorer.cost_of(*solved).over(kMaxCost) <= 1) {
    suite.add(telling("many-tiles", laid_out_like(solved->call, full.layout)));
  }
}

void add_near_workloads(const Explorer& explorer, Suite& suite) {
  const std::vector<Space::Example>& examples = explorer.space().examples;
  for (std::size_t turn = 0; turn < std::min(examples.size(), kMaxNearWorkloads); ++turn) {
    const Space::Example& example = examples[turn];
    const Variant variant =
        explorer.variant_of(spec::bind(explorer.op(), example.call.call()), example.declared);
    Explorer::Wishes wishes;
    for (const Size& size : variant.sizes)
      wishes.emplace_back(&size, value_of(size, variant.call) | 1);
    if (const std::optional<SizedCall> near = explorer.sized(variant, wishes)) {
      suite.add(telling(fmt::format("near-workload-{}", example.workload), near->call));
    }
  }
}

}  // namespace

void add_rows(const Explorer& explorer, Suite& suite) {
  const Size* row = row_size(explorer);
  // Rows just past a warp and a block.
  for (const std::int64_t length : row == nullptr ? Shape{} : Shape{1, 33, 1025}) {
    if (const std::optional<Call> call = with_size(explorer, *row, length)) {
      suite.add(filled(fmt::format("row-of-{}", length), *call, Fill::normal));
    }
  }
  const bool has_rows = row != nullptr && !explorer.contracts();
  if (const std::optional<Call> call =
          has_rows ? with_size(explorer, *row, kLongRow) : std::nullopt) {
    // Equal maxima and a lone NaN must also be found across blocks.
    for (const Fill fill : {Fill::offset, Fill::masked, Fill::negative, Fill::ties, Fill::sparse}) {
      suite.add(filled_alone("long-row", *call, explorer.main_input(), fill));
    }
  }
  const std::vector<Size>& sizes = explorer.base().sizes;
  const auto summed = std::ranges::find_if(sizes, [&](const Size& size) {
    // No output has attention's key heads either, but nothing is summed over them.
    const bool counts_heads = has_three_operands(explorer.base().call) && size.declared < kLongSize;
    return !size.reaches_output && size.has_floats && !counts_heads;
  });
  const Size* along = summed != sizes.end() ? &*summed : row;
  const std::optional<Call> call = along ? with_size(explorer, *along, kLongSum) : std::nullopt;
  std::vector<Dtype> seen;
  for (const DtypeRow& dtypes : explorer.space().dtypes) {
    const bool is_narrow =
        is_half(dtypes.dtype) || (explorer.contracts() && info(dtypes.dtype).bytes == 1);
    if (!call || !is_narrow || std::ranges::count(seen, dtypes.dtype) > 0) continue;
    seen.push_back(dtypes.dtype);
    for (const Fill fill : {Fill::ones, Fill::normal})
      suite.add(filled("long-sum", *call, fill), dtypes);
  }
}

void add_edge_sizes(const Explorer& explorer, Suite& suite) {
  const Variant& base = explorer.base();
  add_empty_batch(explorer, suite);
  const auto add_all_at = [&](const char* label, std::int64_t value, std::int64_t least_declared) {
    Explorer::Wishes wishes;
    for (const Size& size : base.sizes) {
      if (size.declared >= least_declared) wishes.emplace_back(&size, value);
    }
    const std::optional<spec::Binding> solved = explorer.solve(base, wishes);
    if (solved && explorer.cost_of(*solved).over(kMaxCost) <= 1) {
      suite.add(telling(label, laid_out_like(solved->call, base.layout)));
    }
  };
  add_all_at("one-element", 1, 0);
  // A square may have a path of its own, as self-attention does.
  add_all_at("equal-sizes", 70, kLongSize);
  add_many_tiles(explorer, suite);
  add_near_workloads(explorer, suite);
}

void add_far_sizes(const Explorer& explorer, Suite& suite, Depth depth) {
  const bool quick = depth == Depth::quick;
  std::size_t added = 0;
  for (const Size& size : explorer.base().sizes) {
    // A reference is apt to loop over the segments of a list of offsets.
    if (!size.has_floats || (quick && added == kMaxFarSizes)) continue;
    const auto axis = std::ranges::find_if(size.tie, [&](const Place& place) {
      return place.is_axis() && place.index == explorer.main_input();
    });
    const std::string label =
        axis == size.tie.end() ? "long-" + size.name : fmt::format("long-axis-{}", axis->item);
    // Two more, so that a row which is cut at 65,536 loses more than its magnified last element.
    const auto call =
        with_size(explorer, size, kPastGridLimit + 2, quick ? kFarCost : kThoroughCost);
    if (call && suite.add(telling(label, *call))) ++added;
  }
}

void add_random_sizes(const Explorer& explorer, Suite& suite, const std::vector<Variant>& variants,
                      std::uint64_t seed) {
  Rng rng(seed);
  for (int turn = 0; turn < kRandomCases; ++turn) {
    const Variant& variant = variants[rng.between(0, std::ssize(variants) - 1)];
    Explorer::Wishes wishes;
    for (const Size& size : variant.sizes) {
      wishes.emplace_back(&size, rng.any_size(size.declared >= kLongSize ? 12 : 5));
      std::swap(wishes.back(), wishes[rng.between(0, std::ssize(wishes) - 1)]);
    }
    const std::optional<SizedCall> found = explorer.sized(variant, wishes);
    if (!found) continue;
    const Fill fill = rng.one_in(2) ? Fill::tails : rng.pick(all_fills());
    const bool spoils = explorer.contracts() && has_non_finite(fill);
    Proposal proposal =
        filled(fmt::format("random-{}", turn), found->call, spoils ? Fill::exact : fill);
    Proposal strided = proposal;
    scatter_inputs(strided.call, rng);
    if (!rng.one_in(3) || !suite.add(strided, explorer.space().dtypes)) {
      suite.add(proposal, explorer.space().dtypes);
    }
  }
}

void add_huge_size(const Explorer& explorer, Suite& suite) {
  const Space::Example& example = explorer.space().examples.front();
  if (example.declared.inputs.empty()) return;
  const Variant variant =
      explorer.variant_of(spec::bind(explorer.op(), example.call.call()), example.declared);
  const Size* leading = variant.size_at(Place::of_input(explorer.main_input(), 0));
  const std::int64_t elements = most_elements(variant.call.inputs);
  if (leading == nullptr || elements == 0) return;
  const std::int64_t each = std::max<std::int64_t>(elements / value_of(*leading, variant.call), 1);
  if (const auto solved = explorer.solve(variant, {{leading, kHugeElements / each + 3}})) {
    suite.add({"huge-input", laid_out_like(solved->call, variant.layout), Fill::normal,
               /*may_be_empty=*/false, /*may_be_huge=*/true},
              std::vector{explorer.space().packed_dtypes.front()});
  }
}

}  // namespace poolcheck::cases
