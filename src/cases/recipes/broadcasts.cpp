#include <algorithm>

#include "cases/geometry.hpp"
#include "cases/recipes/local.hpp"

namespace poolcheck::cases {
namespace {

struct Pair {
  const char* label;
  Shape first;
  Shape later;
};

/// Each way in which two shapes can broadcast.
void add_pairs(const Space& space, Suite& suite) {
  const auto proposal = [&](const Pair& pair) {
    const Setting& setting = dealt(space.crossed, pair.label);
    return Proposal{pair.label, with(broadcast(space, pair.first, pair.later), setting),
                    telling_fill(space), /*may_be_empty=*/true};
  };
  suite.add_in_each_format(proposal({"per-channel", {2, 16, 4, 8}, {16, 1, 1}}));
  // In each of these a vector straddles two rows or channels.
  for (const Pair& pair : std::vector<Pair>{
           {"per-channel-odd", {3, 9, 5, 7}, {9, 1, 1}},
           {"per-channel-half-vectors", {3, 12, 3, 4}, {12, 1, 1}},
           {"per-column-odd", {40, 33}, {1, 33}},
       }) {
    suite.add(proposal(pair), space.packed_dtypes);
  }
  for (const Pair& pair : std::vector<Pair>{
           {"per-row", {37, 64}, {37, 1}},
           {"per-column", {37, 64}, {64}},
           {"middle-broadcast", {5, 7, 16}, {5, 1, 16}},
           // As many elements in each, which is not the same shape.
           {"both-broadcast", {33, 1}, {1, 33}},
           {"first-has-lower-rank", {7, 33}, {5, 7, 33}},
           {"interleaved", {2, 1, 3, 1, 2, 1, 5}, {3, 1, 4, 1, 2, 5}},
           {"first-is-scalar", {}, {1031}},
           {"both-scalars", {}, {}},
           {"broadcast-to-nothing", {3, 1}, {1, 0}},
       }) {
    suite.add(proposal(pair));
  }
}

/// Paths for one small operand have arithmetic of their own: swapped operands, or a reciprocal.
void add_small_operands(const Space& space, Suite& suite) {
  const Proposal first{"first-broadcast", broadcast(space, {97, 1}, {97, 136}), Fill::specials};
  const Proposal later{"later-broadcast", broadcast(space, {97, 136}, {97, 1}), Fill::mixed};
  const auto under = [](Proposal proposal, const Setting& setting) {
    proposal.call = with(std::move(proposal.call), setting);
    return proposal;
  };
  const std::vector widest = {space.usual_dtypes.back()};
  for (const Setting& setting : space.crossed) {
    suite.add(under(first, setting), widest);
    suite.add(under(later, setting), widest);
  }
  const Proposal scalar{"later-is-scalar", broadcast(space, {4099}, {}), Fill::quotients};
  suite.add(under(scalar, space.crossed.back()), widest);
  suite.add(under(scalar, space.crossed.back()), space.packed_dtypes);
}

/// The dtypes that the other recipes pass over each meet a broadcast, in rows with a tail.
void add_unusual_dtypes(const Space& space, Suite& suite) {
  std::size_t turn = 0;
  for (const DtypeRow& row : space.dtypes) {
    if (std::ranges::count(space.usual_dtypes, row) > 0) continue;
    const Shape small = turn % 2 == 0 ? Shape{kMixedRuns, 1, 1, 17} : Shape{kMixedRuns, 9, 1, 1};
    const Call call = broadcast(space, odd_shape(space), small);
    const Proposal proposal{"broadcast", with(call, space.crossed[turn++ % space.crossed.size()]),
                            Fill::mixed};
    // A quarter of them as views, where the spec promises any.
    if (turn % 4 != 0 || !suite.add(in_layout(proposal, Layout::stepped), row))
      suite.add(proposal, row);
  }
}

/// Of three or more operands, each alone is the small one.
void add_lone_operands(const Space& space, Suite& suite) {
  const Call whole = broadcast(space, {5, 7, 33}, {5, 7, 33});
  for (std::size_t input = 0; input < whole.inputs.size() && whole.inputs.size() > 2; ++input) {
    if (!whole.inputs[input].present) continue;
    for (const Shape& shape : {Shape{33}, Shape{5, 7, 1}, Shape{}}) {
      Proposal proposal{whole.inputs[input].name + "-broadcast", whole, telling_fill(space)};
      proposal.call.inputs[input].shape = shape;
      suite.add(proposal);
    }
  }
}

}  // namespace

void add_broadcasts(const Space& space, Suite& suite) {
  if (!space.broadcasts) return;
  add_pairs(space, suite);
  add_small_operands(space, suite);
  add_lone_operands(space, suite);
  add_unusual_dtypes(space, suite);
}

}  // namespace poolcheck::cases
