#include "cases/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/number_format.hpp"
#include "cases/waivers.hpp"
#include "ops/description.hpp"

namespace poolcheck::cases {
namespace {

/// Sizes that the spec ties together can make a small recipe large.
constexpr std::int64_t kMaxOrdinaryElements = std::int64_t{1} << 22;

/// PyTorch refuses a fractional scalar beside integer tensors, though few specs say so.
bool mixes_kinds(const Call& call) {
  const auto is_real = [](const TensorDesc& input) {
    return input.present && is_inexact(input.dtype);
  };
  return std::ranges::none_of(call.inputs, is_real) &&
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

/// A stride of 0 makes neighbours equal. That cannot be for an input that is written, prepared by
/// the spec's own code, or one row of offsets or distinct indices.
void drop_shared_elements(const spec::OpSpec& op, Call& call) {
  const bool prepared = !op.check.inputs.empty() || !op.check.gradient_of.empty();
  for (std::size_t index = 0; index < call.inputs.size(); ++index) {
    TensorDesc& input = call.inputs[index];
    const bool is_row_of_integers = input.shape.size() == 1 && !is_inexact(input.dtype);
    if ((prepared || op.inputs[index].mutated || is_row_of_integers) &&
        std::ranges::count(input.strides, 0) > 0) {
      input.strides.clear();
    }
  }
}

}  // namespace

std::size_t first_turn(std::string_view label) {
  return std::stoull(fingerprint(label), nullptr, 16) >> 16;
}

std::int64_t most_elements(const std::vector<TensorDesc>& tensors) {
  std::int64_t most = 0;
  for (const TensorDesc& tensor : tensors) {
    if (tensor.present) most = std::max(most, element_count(tensor.shape));
  }
  return most;
}

Suite::Suite(const Space& space, std::uint64_t seed, std::vector<Dtype> dtypes)
    : space_(space), promise_(space.op), seed_(seed), dtypes_(std::move(dtypes)) {}

bool Suite::selects(const DtypeRow& row) const {
  return dtypes_.empty() || std::ranges::count(dtypes_, row.dtype) > 0;
}

std::vector<DtypeRow> Suite::selected(const std::vector<DtypeRow>& rows) const {
  for (std::vector<DtypeRow> some : {rows, space_.dtypes}) {
    std::erase_if(some, [&](const DtypeRow& row) { return !selects(row); });
    if (!some.empty()) return some;
  }
  return rows;
}

bool Suite::add(const Proposal& proposal, const std::vector<DtypeRow>& rows) {
  const std::size_t turn = first_turn(proposal.label) + turns_[proposal.label]++;
  for (std::size_t step = 0; step < rows.size(); ++step) {
    const DtypeRow& row = rows[(turn + step) % rows.size()];
    if (selects(row) && add(proposal, row)) return true;
  }
  // The run selects other dtypes, or the call needs another, as one with scales may need fp8.
  return std::ranges::any_of(space_.dtypes, [&](const DtypeRow& row) {
    return selects(row) && std::ranges::count(rows, row) == 0 && add(proposal, row);
  });
}

bool Suite::add(const Proposal& proposal, const DtypeRow& row) {
  Call call = with(proposal.call, row);
  drop_shared_elements(space_.op, call);
  if (!promise_.covers(call) || mixes_kinds(call)) return false;
  spec::Binding bound = spec::bind(space_.op, call);
  if (bound.outcome != spec::Outcome::accepted) return false;
  if (!ops::describe(space_.op, bound).has_values(bound.call)) return false;
  const std::int64_t written = most_elements(bound.outputs);
  const std::int64_t most = std::max(written, most_elements(bound.call.inputs));
  if (written == 0 && !bound.outputs.empty() && !proposal.may_be_empty) return false;
  if (proposal.may_be_huge ? most <= kHugeElements : most > kMaxOrdinaryElements) return false;
  keep({.id = fmt::format("{}{}-{}", proposal.label, modes_of(bound.call), info(row.dtype).name),
        .label = proposal.label,
        .dtype = row.dtype,
        .call = std::move(bound.call),
        .fill = proposal.fill,
        .fills = proposal.fills,
        .huge = proposal.may_be_huge});
  return true;
}

void Suite::add_in_each_format(const Proposal& proposal, const std::vector<DtypeRow>& rows) {
  for (const Layout layout : formats(top_rank(proposal.call))) {
    add(in_layout(proposal, layout), rows);
  }
}

void Suite::add_refill(Case declared, Fill fill, std::vector<Fill> fills) {
  declared.workload.reset();
  declared.fill = fill;
  declared.fills = std::move(fills);
  keep(std::move(declared));
}

void Suite::keep(Case item) {
  if (cases_.size() == limit_) return;
  if (std::ranges::count(item.fills, item.fill) == std::ssize(item.fills)) item.fills.clear();
  std::string content = describe(item.call);
  for (std::size_t input = 0; input < item.call.inputs.size(); ++input) {
    content += to_string(item.fill_of(input));
  }
  if (!contents_.insert(std::move(content)).second) return;
  item.id += fmt::format("-{}", to_string(item.fill));
  if (const int uses = ++id_uses_[item.id]; uses > 1) item.id += fmt::format("-{}", uses);
  item.seed = seed_for(seed_, item);
  if (const spec::Waiver* waiver = waiver_of(space_.op, item)) item.waived = waiver->reason;
  cases_.push_back(std::move(item));
}

std::vector<Layout> Suite::formats(std::size_t rank) const {
  Call plain = space_.examples.front().call.call();
  for (TensorDesc& input : plain.inputs) input.shape = Shape(input.present ? rank : 0, 2);
  std::vector<Layout> layouts;
  if (promise_.covers(plain)) layouts.push_back(Layout::contiguous);
  const Call last = laid_out(plain, Layout::channels_last);
  if (last != plain && promise_.covers(last)) layouts.push_back(Layout::channels_last);
  return layouts;
}

Layout Suite::first_format() const {
  const auto layouts = formats(space_.rank());
  return layouts.empty() ? Layout::contiguous : layouts.front();
}

Proposal Suite::in_format(const Proposal& proposal, std::size_t turn) const {
  const auto layouts = formats(top_rank(proposal.call));
  return layouts.empty() ? proposal : in_layout(proposal, layouts[turn % layouts.size()]);
}

Proposal in_layout(Proposal proposal, Layout layout) {
  proposal.call = laid_out(std::move(proposal.call), layout);
  const auto is_strided = [](const TensorDesc& input) { return !input.strides.empty(); };
  if (std::ranges::any_of(proposal.call.inputs, is_strided)) {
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
