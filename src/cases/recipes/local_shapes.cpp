#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "cases/geometry.hpp"
#include "cases/recipes/local.hpp"

namespace poolcheck::cases {
namespace {

/// One more than twice the threads of a block.
constexpr std::int64_t kPastBlockLimit = 2049;
/// Enough for several blocks on each axis, and still a few milliseconds on a CPU.
constexpr std::int64_t kMidSizeElements = 1 << 17;

/// A smaller shape whose sizes are odd, but for the channels if they are to be kept.
Shape nudged(Shape shape, bool keep_channels) {
  const std::int64_t channels = keep_channels ? std::exchange(shape[1], 1) : 1;
  for (std::int64_t& size : shape) size |= 1;
  while (element_count(shape) > std::max<std::int64_t>(kMidSizeElements / channels, 256)) {
    std::int64_t& longest = *std::ranges::max_element(shape);
    longest = longest / 2 == 1 ? 1 : (longest / 2 | 1);
  }
  if (keep_channels) shape[1] = channels;
  // A square hides a height taken for a width.
  if (shape.size() > 1 && shape.back() == shape[shape.size() - 2]) shape.back() += 2;
  return shape;
}

Proposal in_dealt_mode(const Space& space, Proposal proposal) {
  proposal.call = with(std::move(proposal.call), dealt(space.modes, proposal.label));
  return proposal;
}

}  // namespace

void add_views(const Space& space, Suite& suite) {
  const Proposal odd{"view", shaped(space, odd_shape(space)), Fill::mixed};
  const Proposal even{"view", shaped(space, even_shape(space)), Fill::mixed};
  if (space.broadcasts) suite.add(in_dealt_mode(space, in_layout(odd, Layout::channels_last)));
  for (const Layout layout : {Layout::transposed, Layout::stepped}) {
    suite.add(in_dealt_mode(space, in_layout(odd, layout)));
  }
  // With fast-path sizes, since that path is the one that forgets to look at the strides.
  for (const Layout layout :
       {Layout::padded_rows, Layout::padded_items, Layout::expanded, Layout::channel_slice}) {
    suite.add(in_dealt_mode(space, in_layout(even, layout)));
  }

  if (even.call.inputs.size() < 2) return;
  for (std::size_t index = 0; index < even.call.inputs.size(); ++index) {
    const TensorDesc& input = even.call.inputs[index];
    if (!input.present) continue;

    const Layout layout = index == 0 ? Layout::channels_last : Layout::stepped;
    Proposal alone{fmt::format("{}-{}", input.name, to_string(layout)), even.call, even.fill};
    alone.call.inputs[index].strides = strides_in(layout, input.shape);
    if (alone.call != even.call) suite.add(in_dealt_mode(space, alone));
  }
}

void add_alignments(const Space& space, Suite& suite) {
  const Call even = shaped(space, even_shape(space));
  const auto proposal = [&](std::string label, const Call& call) {
    return in_dealt_mode(space, {std::move(label), call, Fill::mixed});
  };
  const auto offset_by = [](Proposal moved, std::int64_t offset) {
    for (TensorDesc& input : moved.call.inputs) input.storage_offset = input.present ? offset : 0;
    return moved;
  };
  suite.add_in_each_format(offset_by(proposal("misaligned", even), 1), space.packed_dtypes);
  // These pass a test for 8 bytes, which is not enough for a load of 16.
  const DtypeRow widest = suite.selected({space.usual_dtypes.back()}).back();
  suite.add(in_layout(offset_by(proposal("half-aligned", even),
                                std::max(8 / info(widest.dtype).bytes, 1)),
                      suite.first_format()),
            widest);
  if (!space.broadcasts) {
    suite.add_in_each_format(proposal("half-vectors", shaped(space, half_even_shape(space))),
                             space.packed_dtypes);
  }
  for (std::size_t index = 0; index < even.inputs.size() && even.inputs.size() > 1; ++index) {
    if (!even.inputs[index].present) continue;
    Proposal alone = proposal(even.inputs[index].name + "-misaligned", even);
    alone.call.inputs[index].storage_offset = 3;
    suite.add(alone, space.packed_dtypes);
  }
}

void add_edges(const Space& space, Suite& suite) {
  const Fill fill = telling_fill(space);
  Shape empty = odd_shape(space);
  if (!empty.empty()) empty.front() = 0;
  suite.add({"empty-batch", shaped(space, empty), fill, /*may_be_empty=*/true});
  suite.add({"one-element", shaped(space, Shape(space.rank(), 1)), fill});
  if (space.broadcasts) suite.add({"rank-1", shaped(space, {7}), fill});
}

void add_long_axes(const Space& space, Suite& suite) {
  const Fill fill = telling_fill(space);
  if (space.broadcasts) {
    suite.add({"many-rows", broadcast(space, {kPastGridLimit, 3}, {3}), fill});
    suite.add({"long-rows", broadcast(space, {2, kPastGridLimit}, {2, 1}), fill});
    suite.add({"many-planes", broadcast(space, {1, kPastGridLimit, 2}, {kPastGridLimit, 1}), fill});
    suite.add_in_each_format({"many-channels",
                              broadcast(space, {2, kPastBlockLimit, 2, 3}, {kPastBlockLimit, 1, 1}),
                              fill});
    return;
  }
  const std::size_t rank = space.rank();
  const std::size_t first_pooled = space.forms.front().leading;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Shape shape(rank, 1);
    // A second axis that is not 1: the channels if there are any, so that their layout matters.
    shape[axis == 1 ? rank - 1 : std::min<std::size_t>(1, rank - 1)] = 2;
    if (axis == 0 && rank > 2) shape.back() = std::max<std::int64_t>(shape.back(), 2);
    shape[axis] = axis < first_pooled ? kPastGridLimit : 2 * kPastGridLimit;
    const Proposal proposal{fmt::format("long-axis-{}", axis), shaped(space, shape), fill};
    if (axis == 0) {
      suite.add_in_each_format(proposal);
    } else {
      suite.add(in_layout(proposal, suite.first_format()));
    }
  }
  const auto formats = suite.formats(rank);
  if (first_pooled != 2 || formats.empty()) return;
  Shape shape(rank, 3);
  shape[0] = 2;
  shape[1] = kPastBlockLimit;
  suite.add(in_layout({"many-channels", shaped(space, shape), fill}, formats.back()));
}

void add_near_workloads(const Space& space, Suite& suite) {
  std::set<std::string> seen;
  for (const auto& [workload, example, declared] : space.examples) {
    const spec::Workload& row = space.op.workloads[workload];
    const Shape& shape = example.call().inputs.front().shape;
    const Call call = example.with_shape(nudged(shape, row.channels_last && shape.size() > 2));
    // A window that an earlier workload has in this format takes the same path.
    const std::string path = describe({.params = call.params}) + (row.channels_last ? "+" : "");
    if (!space.forms.empty() && !seen.insert(path).second) continue;
    std::vector<DtypeRow> own = space.dtypes;
    std::erase_if(
        own, [&](const DtypeRow& each) { return std::ranges::count(row.dtypes, each.dtype) == 0; });
    const Proposal proposal{fmt::format("near-workload-{}", workload), call, Fill::mixed};
    suite.add(in_layout(proposal, row.channels_last ? Layout::channels_last : Layout::contiguous),
              own.empty() ? space.usual_dtypes : own);
  }
}

}  // namespace poolcheck::cases
