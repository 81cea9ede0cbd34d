#include "cases/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "spec/bind.hpp"

namespace poolcheck::cases {
namespace {

/// Sizes that the spec ties together can make a small recipe large.
constexpr std::int64_t kMaxOrdinaryElements = std::int64_t{1} << 22;

std::int64_t most_elements(const std::vector<TensorDesc>& tensors) {
  std::int64_t most = 0;
  for (const TensorDesc& tensor : tensors) {
    if (tensor.present) most = std::max(most, element_count(tensor.shape));
  }
  return most;
}

/// PyTorch refuses a fractional scalar beside integer tensors, though few specs say so.
bool mixes_kinds(const Call& call, Dtype dtype) {
  const DtypeKind kind = info(dtype).kind;
  return (kind == DtypeKind::integer || kind == DtypeKind::boolean) &&
         std::ranges::any_of(call.params, [](const Param& param) {
           return param.value.get<double>() != nullptr && !hinted_values(param.name).empty();
         });
}

/// `-floor` for a call whose rounding mode is that.
std::string modes_of(const Call& call) {
  std::string text;
  for (const Param& param : call.params) {
    if (const auto* mode = param.value.get<std::string>()) text += "-" + *mode;
  }
  return text;
}

}  // namespace

Suite::Suite(const Space& space, std::uint64_t seed) : space_(space), seed_(seed) {}

bool Suite::add(const Proposal& proposal, const std::vector<DtypeRow>& rows) {
  const bool strided = !proposal.call.inputs.front().strides.empty();
  std::size_t& turn =
      dtype_turns_.try_emplace({rows.size(), strided}, strided ? 1 : 0).first->second;
  for (std::size_t step = 0; step < rows.size(); ++step) {
    if (!add(proposal, rows[(turn + step) % rows.size()])) continue;
    turn += step + 1;
    return true;
  }
  return false;
}

bool Suite::add(const Proposal& proposal, const DtypeRow& row) {
  if (!within_promise(space_.op, proposal.call) || mixes_kinds(proposal.call, row.dtype))
    return false;
  spec::Binding bound = spec::bind(space_.op, with(proposal.call, row));
  if (bound.outcome != spec::Outcome::accepted) return false;
  const std::int64_t written = most_elements(bound.outputs);
  const std::int64_t most = std::max(written, most_elements(bound.call.inputs));
  if (written == 0 && !proposal.may_be_empty) return false;
  if (proposal.may_be_huge ? most <= kHugeElements : most > kMaxOrdinaryElements) return false;
  keep({.id = fmt::format("{}{}-{}", proposal.label, modes_of(bound.call), info(row.dtype).name),
        .label = proposal.label,
        .dtype = row.dtype,
        .call = std::move(bound.call),
        .fill = proposal.fill,
        .huge = proposal.may_be_huge});
  return true;
}

void Suite::add_in_each_format(const Proposal& proposal, const std::vector<DtypeRow>& rows) {
  for (const Layout layout : formats(proposal.call.inputs.front().shape.size())) {
    add(in_layout(proposal, layout), rows);
  }
}

void Suite::add_refill(Case declared, Fill fill) {
  declared.workload.reset();
  declared.fill = fill;
  keep(std::move(declared));
}

void Suite::keep(Case item) {
  const std::string_view fill = to_string(item.fill);
  if (!contents_.insert(fmt::format("{} {}", describe(item.call), fill)).second) return;
  item.id += fmt::format("-{}", fill);
  if (const int uses = ++id_uses_[item.id]; uses > 1) item.id += fmt::format("-{}", uses);
  item.seed = seed_for(seed_, item);
  cases_.push_back(std::move(item));
}

std::vector<Layout> Suite::formats(std::size_t rank) const {
  std::vector<Layout> layouts;
  const Call plain{.inputs = {{.shape = Shape(rank, 2)}}};
  if (within_promise(space_.op, plain)) layouts.push_back(Layout::contiguous);
  const Call last = laid_out(plain, Layout::channels_last);
  if (last != plain && within_promise(space_.op, last)) layouts.push_back(Layout::channels_last);
  return layouts;
}

Layout Suite::first_format() const {
  const auto layouts = formats(space_.rank());
  return layouts.empty() ? Layout::contiguous : layouts.front();
}

Proposal Suite::in_next_format(const Proposal& proposal) {
  const auto layouts = formats(proposal.call.inputs.front().shape.size());
  return layouts.empty() ? proposal : in_layout(proposal, layouts[format_turn_++ % layouts.size()]);
}

Proposal in_layout(Proposal proposal, Layout layout) {
  proposal.call = laid_out(std::move(proposal.call), layout);
  if (!proposal.call.inputs.front().strides.empty()) {
    proposal.label += fmt::format("-{}", to_string(layout));
  }
  return proposal;
}

std::uint64_t seed_for(std::uint64_t run_seed, const Case& item) {
  const std::string hash = fingerprint(fmt::format("{} {} {}", run_seed, item.call.op, item.id));
  // 48 bits survive any JSON reader.
  return std::stoull(hash, nullptr, 16) >> 16;
}

}  // namespace poolcheck::cases
