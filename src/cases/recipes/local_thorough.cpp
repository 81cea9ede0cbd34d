#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "cases/geometry.hpp"
#include "cases/recipes/local.hpp"
#include "cases/rng.hpp"

namespace poolcheck::cases {
namespace {

constexpr int kRandomGeometries = 40;
/// A spec with narrow rules may refuse most draws.
constexpr int kRandomDraws = 20 * kRandomGeometries;

/// Around vector, warp and block widths.
constexpr auto kPlaneLengths =
    std::to_array<std::int64_t>({1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 129});

Window random_window(Rng& random, std::int64_t longest) {
  Window axis{random.between(1, longest), random.between(1, 5), random.between(1, 4)};
  axis.pad = random.between(0, axis.kernel / 2);
  axis.dilation = random.one_in(3) ? random.between(2, 3) : 1;
  axis.more_at_end = random.between(-axis.pad, 2);
  return axis;
}

Resize random_resize(Rng& random, std::int64_t longest, bool by_scale) {
  Resize axis{random.between(1, longest), random.between(1, longest)};
  if (by_scale) axis.scale = random.between(3, 30) / 10.0;
  return axis;
}

Call random_spatial(const Space& space, Rng& random) {
  const Form form = random.pick(space.forms);
  const Shape leading = last({random.between(1, 3), random.pick(kPlaneLengths)}, form.leading);
  const std::int64_t longest = std::array{300, 40, 12}[form.axes - 1];
  const bool by_scale = space.has(Role::scale) && random.one_in(2);
  std::vector<Window> windows;
  std::vector<Resize> resizes;
  for (std::size_t axis = 0; axis < form.axes; ++axis) {
    windows.push_back(random_window(random, longest));
    resizes.push_back(random_resize(random, longest, by_scale));
  }
  return space.resizes() ? resized(space, leading, resizes) : windowed(space, leading, windows);
}

Shape broadcastable_to(Shape shape, Rng& random) {
  if (random.one_in(3)) return shape;
  for (std::int64_t& size : shape) size = random.one_in(3) ? 1 : size;
  return random.one_in(3) ? last(shape, random.between(0, std::ssize(shape))) : shape;
}

Call random_call(const Space& space, Rng& random) {
  if (!space.forms.empty()) return random_spatial(space, random);
  Shape shape(random.one_in(2) ? space.rank() : random.between(1, 5));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = axis + 2 < shape.size() ? random.between(1, 5) : random.pick(kPlaneLengths);
  }
  const Shape first = broadcastable_to(shape, random);
  return broadcast(space, first, broadcastable_to(shape, random));
}

Shape joined(Shape leading, const Shape& plane) {
  leading.insert(leading.end(), plane.begin(), plane.end());
  return leading;
}

/// The first input starts one element past an aligned address, which rules out the fast paths.
Proposal misaligned(Proposal proposal) {
  proposal.label += "-misaligned";
  proposal.call.inputs.front().storage_offset = 1;
  return proposal;
}

Call huge_output(const Space& space, Form form, bool three_channels) {
  if (space.resizes()) {
    // Sixteen planes of this side, or eighteen, hold just over 2^31 cells.
    const auto sides = three_channels ? std::array{119'320'001, 10'924, 493}
                                      : std::array{134'235'396, 11'586, 513};
    const Shape leading = three_channels ? Shape{6, 3} : last({1, 16}, form.leading);
    return resized(space, leading, std::vector(form.axes, Resize{64, sides[form.axes - 1]}));
  }
  // Planes of just over 2^24 cells, where a float no longer holds an index.
  const auto planes = std::array<Shape, 3>{{{16'814'100}, {4100, 4101}, {257, 256, 257}}};
  std::vector<Window> windows;
  for (const std::int64_t size : planes[form.axes - 1]) windows.push_back({size, 2, 1, 1});
  if (three_channels) return windowed(space, {43, 3}, windows);
  return windowed(space, form.leading == 1 ? Shape{128} : Shape{8, 16}, windows);
}

/// Each of over 2^19 planes comes to one output.
Call huge_reduction(const Space& space, Form form) {
  const auto planes = std::array<Shape, 3>{{{4160}, {64, 65}, {8, 8, 65}}};
  const Shape leading = form.leading == 1 ? Shape{8193 * 64L} : Shape{8193, 64};
  std::vector<Window> windows;
  std::vector<Resize> resizes;
  for (const std::int64_t size : planes[form.axes - 1]) {
    windows.push_back({size, size});
    resizes.push_back({size, 1});
  }
  return space.resizes() ? resized(space, leading, resizes) : windowed(space, leading, windows);
}

std::vector<Proposal> huge_spatial(const Space& space, const Suite& suite) {
  const Form form = space.forms.front();
  const auto planes = std::array<Shape, 3>{{{1'049'600}, {1024, 1025}, {16, 256, 257}}};
  const Shape leading = form.leading == 1 ? Shape{2049} : Shape{3, 683};
  const Proposal input = in_layout(
      {"huge-input", shaped(space, joined(leading, planes[form.axes - 1]))}, suite.first_format());
  const Proposal output{"huge-output", huge_output(space, form, false)};
  const Proposal reduction{"huge-reduction", huge_reduction(space, form)};
  std::vector<Proposal> proposals{input, misaligned(output)};
  for (const Layout layout : suite.formats(space.rank())) {
    proposals.push_back(in_layout(reduction, layout));
    proposals.push_back(in_layout(output, layout));
    // Channels that fill no vector usually have a kernel of their own.
    if (layout == Layout::channels_last && form.leading == 2) {
      proposals.push_back(
          in_layout({"huge-three-channels", huge_output(space, form, true)}, layout));
    }
  }
  return proposals;
}

/// Each costs a GPU a second or so: one for each way in which kernels usually split their work.
std::vector<Proposal> huge_calls(const Space& space, const Suite& suite) {
  if (!space.forms.empty()) return huge_spatial(space, suite);
  // Small inputs, so a kernel that picks its index type from them picks wrongly.
  const Proposal outer{"huge-output", broadcast(space, {32771, 1}, {1, 65537})};
  const Proposal same{"huge-same-shape", shaped(space, {32771, 65537})};
  return {same, misaligned(same), outer,
          in_layout({"huge-per-channel", broadcast(space, {3, 683, 1024, 1025}, {683, 1, 1})},
                    suite.first_format())};
}

/// The call with one item of one per-axis param off by one, for each such item.
std::vector<Call> one_off(const Call& call, std::size_t axes) {
  std::vector<Call> calls;
  for (const auto& [name, value] : call.params) {
    const Role role = role_of(name);
    if (!is_per_axis(role)) continue;
    const auto* list = value.get<Literal::List>();
    const Literal::List items =
        list != nullptr ? *list : Literal::List(role == Role::both_pads ? 2 * axes : axes, value);
    for (std::size_t item = 0; item < items.size(); ++item) {
      const auto* whole = items[item].get<std::int64_t>();
      if (whole == nullptr) continue;
      Literal::List changed = items;
      // More padding is seldom legal.
      const bool is_pad = role == Role::padding || role == Role::both_pads;
      changed[item] = integer(is_pad && *whole > 0 ? *whole - 1 : *whole + 1);
      calls.push_back(with(call, {{name, {changed}}}));
    }
  }
  return calls;
}

}  // namespace

void add_one_off_workloads(const Space& space, Suite& suite) {
  std::set<std::string> seen;
  for (const auto& [workload, example, declared] : space.examples) {
    Shape shape = example.call().inputs.front().shape;
    const auto form = std::ranges::find(space.forms, shape.size(), &Form::rank);
    if (form == space.forms.end()) continue;
    // Small, and as many whole vectors' worth over as before.
    for (std::int64_t& size : shape) size = std::min(size, 16 + size % 8);
    shape.front() = 2;
    const bool channels_last = space.op.workloads[workload].channels_last;
    const Call call = laid_out(example.with_shape(shape),
                               channels_last ? Layout::channels_last : Layout::contiguous);
    if (!seen.insert(describe(call)).second) continue;
    std::vector<Call> calls = one_off(call, form->axes);
    for (const Setting& setting : space.singles) calls.push_back(with(call, setting));
    for (const Call& each : calls) {
      suite.add({fmt::format("one-off-workload-{}", workload), each, Fill::mixed});
    }
  }
}

void add_random(const Space& space, Suite& suite, std::uint64_t seed) {
  Rng random(seed);
  int added = 0;
  for (int draw = 0; draw < kRandomDraws && added < kRandomGeometries; ++draw) {
    Proposal proposal{fmt::format("random-{}", added), random_call(space, random), Fill::mixed};
    proposal.call = with(std::move(proposal.call), random.pick(space.crossed));
    if (!space.singles.empty() && random.one_in(2)) {
      proposal.call = with(std::move(proposal.call), random.pick(space.singles));
    }
    if (random.one_in(3)) proposal.fill = random.pick(all_fills());
    if (random.one_in(3)) {
      scatter_inputs(proposal.call, random);
    } else if (random.one_in(2)) {
      proposal.call = laid_out(std::move(proposal.call), Layout::channels_last);
    }
    if (suite.add(proposal, space.dtypes)) ++added;
  }
}

void add_huge(const Space& space, Suite& suite) {
  for (Proposal& proposal : huge_calls(space, suite)) {
    proposal.fill = telling_fill(space);
    proposal.may_be_huge = true;
    suite.add(proposal, std::vector{space.packed_dtypes.front()});
  }
}

}  // namespace poolcheck::cases
