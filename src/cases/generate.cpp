#include "cases/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cases/recipes/general.hpp"
#include "cases/recipes/local.hpp"
#include "spec/bind.hpp"

namespace poolcheck::cases {
namespace {

/// The fills whose faults may need a whole tensor of them: every lane, or one long sum.
constexpr std::array kWholeTensorFills = {Fill::nans, Fill::lowest, Fill::specials, Fill::ones};

/// A local op of one dtype and layout has over twice as many.
constexpr std::size_t kFewLocalCases = 15;

/// The declared shapes are the ones that a kernel's fastest paths were written for.
void add_refills(const spec::OpSpec& op, Suite& suite, Depth depth) {
  std::size_t turn = 0;
  for (const Case& item : declared(op, 0)) {
    if (!accepts(op, item.call)) continue;
    const bool quick = depth == Depth::quick;
    suite.add_refill(item,
                     quick ? Fill::mixed : kWholeTensorFills[turn++ % kWholeTensorFills.size()]);
  }
}

/// False if the spec's rules refuse most of the recipes, or leave more than they know of.
bool add_local(const Space& space, Suite& suite) {
  add_values(space, suite, Depth::quick);
  for (const auto add : {add_lanes, add_settings, add_windows, add_resizes, add_broadcasts,
                         add_views, add_alignments, add_edges, add_long_axes, add_near_workloads}) {
    add(space, suite);
  }
  const bool enough = suite.size() >= kFewLocalCases;
  add_refills(space.op, suite, Depth::quick);
  return enough && std::ranges::none_of(space.op.inputs, &spec::TensorSpec::optional);
}

/// Gives the variants that it found.
std::vector<Variant> add_general(const Explorer& explorer, Suite& suite) {
  add_fills(explorer, suite);
  add_rows(explorer, suite);
  add_edge_sizes(explorer, suite);
  add_layouts(explorer, suite);
  add_family_recipes(explorer, suite);
  add_declared_fills(explorer, suite);
  add_far_sizes(explorer, suite, Depth::quick);
  std::vector<Variant> variants = explorer.workloads();
  for (const auto add : {add_params, add_ranks, add_branches, add_multiples}) {
    std::ranges::move(add(explorer, suite), std::back_inserter(variants));
  }
  add_tile_sizes(explorer, suite, variants);
  return variants;
}

}  // namespace

std::vector<Case> declared(const spec::OpSpec& op, std::uint64_t seed) {
  std::vector<Case> cases;
  for (std::size_t row = 0; row < op.workloads.size(); ++row) {
    for (const Dtype dtype : op.workloads[row].dtypes) {
      Case item{.id = fmt::format("workload-{}-{}", row, info(dtype).name),
                .label = op.workloads[row].label,
                .workload = static_cast<int>(row),
                .dtype = dtype,
                .call = spec::bind_workload(op, row, dtype).call};
      item.call.op = op.name;
      item.seed = seed_for(seed, item);
      cases.push_back(std::move(item));
    }
  }
  return cases;
}

std::vector<Case> generated(const spec::OpSpec& op, Depth depth, std::uint64_t seed,
                            const std::vector<Dtype>& dtypes) {
  const std::optional<Space> space = explore(op);
  if (!space) return {};
  Suite suite(*space, seed, dtypes);
  if (!space->is_local() || !add_local(*space, suite)) {
    const Explorer explorer(*space);
    suite.limit_to(std::max(kMaxQuickCases, suite.size()));
    const std::vector<Variant> variants = add_general(explorer, suite);
    suite.limit_to(std::nullopt);
    if (depth == Depth::thorough) {
      add_far_sizes(explorer, suite, depth);
      add_random_sizes(explorer, suite, variants, seed);
      if (!space->is_local()) add_huge_size(explorer, suite);
    }
  }
  if (depth == Depth::thorough) add_refills(op, suite, depth);
  if (depth == Depth::thorough && space->is_local()) {
    add_values(*space, suite, depth);
    add_one_off_workloads(*space, suite);
    add_random(*space, suite, seed);
    add_huge(*space, suite);
  }
  return suite.take();
}

}  // namespace poolcheck::cases
