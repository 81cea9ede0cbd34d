// Views and unaligned addresses, in all inputs at once and in each alone.

#include <fmt/format.h>

#include <algorithm>

#include "cases/recipes/general.hpp"

namespace poolcheck::cases {
namespace {

constexpr std::size_t kMaxLoneLayouts = 5;

Proposal offset_by(Proposal proposal, std::int64_t offset) {
  for (TensorDesc& input : proposal.call.inputs) input.storage_offset = input.present ? offset : 0;
  return proposal;
}

/// A kernel that takes one input's strides for another's passes while all have the same layout.
void add_lone_inputs(const Explorer& explorer, Suite& suite, const Call& even) {
  const auto present = std::ranges::count_if(even.inputs, &TensorDesc::present);
  std::size_t done = 0;
  for (std::size_t index = 0; index < even.inputs.size() && present > 1; ++index) {
    const TensorDesc& input = even.inputs[index];
    if (!input.present || input.shape.empty() || done++ >= kMaxLoneLayouts) continue;
    const Layout dense = input.shape.size() > 2 ? Layout::swapped : Layout::transposed;
    for (const Layout layout : {Layout::stepped, done % 2 == 0 ? dense : Layout::padded_rows}) {
      Proposal alone{fmt::format("{}-{}", input.name, to_string(layout)), even};
      alone.call.inputs[index].strides = strides_in(layout, input.shape);
      if (alone.call != even) suite.add(alone);
    }
    Proposal alone{input.name + "-misaligned", even};
    alone.call.inputs[index].storage_offset = 3;
    suite.add(alone, explorer.space().packed_dtypes);
  }
}

}  // namespace

void add_layouts(const Explorer& explorer, Suite& suite) {
  const Variant full = with_optional_inputs(explorer);
  const Proposal odd{"view", full.call};
  const Proposal even{"view", explorer.even(full)};
  const auto add_view = [&](const Proposal& proposal, Layout layout) {
    const Proposal view = in_layout(proposal, layout);
    if (view.label != proposal.label) suite.add(view);
  };
  for (const Layout layout : {Layout::channels_last, Layout::transposed, Layout::stepped}) {
    add_view(odd, layout);
  }
  // With fast-path sizes, since that path is the one that forgets to look at the strides.
  for (const Layout layout : {Layout::channels_last, Layout::swapped, Layout::padded_rows,
                              Layout::padded_items, Layout::expanded, Layout::channel_slice}) {
    add_view(even, layout);
  }
  const Space& space = explorer.space();
  suite.add(offset_by({"misaligned", even.call}, 1), space.packed_dtypes);
  // This passes a test for 8 bytes, which is not enough for a load of 16.
  const DtypeRow widest = suite.selected({space.usual_dtypes.back()}).back();
  suite.add(offset_by({"half-aligned", even.call}, std::max(8 / info(widest.dtype).bytes, 1)),
            widest);
  add_lone_inputs(explorer, suite, even.call);
}

}  // namespace poolcheck::cases
