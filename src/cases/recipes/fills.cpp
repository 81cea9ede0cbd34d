// Hostile values, in all inputs at once and in each alone.

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/number_format.hpp"
#include "cases/recipes/general.hpp"

namespace poolcheck::cases {
namespace {

/// What these show depends on a dtype's range or precision, so each dtype gets them.
constexpr std::array kForEachDtype = {Fill::normal, Fill::negative, Fill::ties,   Fill::ones,
                                      Fill::large,  Fill::wide,     Fill::offset, Fill::tiny};
constexpr std::array kFillsUsedOnce = {Fill::steep, Fill::exact, Fill::zeros, Fill::scales};
/// They would leave no output of a matrix product finite.
constexpr std::array kDenseNonFinite = {Fill::lowest, Fill::nans, Fill::specials};
constexpr std::array kForIntegers = {Fill::normal,   Fill::negative, Fill::lowest, Fill::ties,
                                     Fill::specials, Fill::ones,     Fill::large,  Fill::wide};
/// Further dtypes and inputs get only the fills that show the most.
constexpr std::size_t kMaxFullDtypes = 3;
constexpr std::size_t kMaxLoneInputs = 4;
constexpr std::size_t kMaxRefilledWorkloads = 4;

bool is_float(const TensorDesc& input) { return input.present && is_inexact(input.dtype); }
bool has_floats(const Call& call) { return std::ranges::any_of(call.inputs, is_float); }

/// The inputs that pass the test, the largest first.
template <class Test>
std::vector<std::size_t> inputs_where(const Call& call, const Test& test) {
  std::vector<std::size_t> found;
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.inputs[input].present && test(call.inputs[input])) found.push_back(input);
  }
  std::ranges::stable_sort(found, std::greater(), [&](std::size_t input) {
    return element_count(call.inputs[input].shape);
  });
  return found;
}

/// Non-finite values in a weight or a scale would spoil every row, so the data alone get them.
Proposal in_largest_inputs(const Call& call, Fill fill) {
  Proposal proposal = filled("values", call, fill);
  const Shape& largest = call.inputs[inputs_where(call, is_float).front()].shape;
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.inputs[input].shape != largest) proposal.fills[input] = Fill::normal;
  }
  return proposal;
}

void add_for_dtype(const Explorer& explorer, Suite& suite, const Call& any, const DtypeRow& row,
                   bool in_full) {
  const Call call = with(any, row);
  const auto wanted = [&](Fill fill) {
    return in_full || fill == Fill::normal || fill == Fill::wide || fill == Fill::specials;
  };
  if (!has_floats(call)) {
    for (const Fill fill : kForIntegers) {
      const bool for_bools = fill == Fill::normal || fill == Fill::negative || fill == Fill::ones;
      if (row.dtype == Dtype::boolean ? for_bools : wanted(fill))
        suite.add({"values", call, fill}, row);
    }
    return;
  }
  for (const Fill fill : kForEachDtype) {
    if (wanted(fill)) suite.add(filled("values", call, fill), row);
  }
  for (const Fill fill : kDenseNonFinite) {
    if (wanted(fill) && !explorer.contracts()) suite.add(in_largest_inputs(call, fill), row);
  }
  if (!in_full) return;
  const Call even = with(explorer.even(explorer.base()), row);
  suite.add(filled_alone("lanes", even, inputs_where(even, is_float).front(),
                         explorer.contracts() ? Fill::sparse : Fill::nans),
            row);
}

void add_lone_inputs(Suite& suite, const Call& call) {
  const std::vector<std::size_t> floats = inputs_where(call, is_float);
  for (std::size_t turn = 0; turn < std::min(floats.size(), kMaxLoneInputs); ++turn) {
    const std::size_t input = floats[turn];
    const std::string label =
        floats.size() == 1 ? "values" : "values-of-" + call.inputs[input].name;
    suite.add(filled_alone(label, call, input, Fill::sparse));
    if (floats.size() == 1) return;
    suite.add(filled_alone(label, call, input, Fill::steep));
    // The result stays finite, though a product that is rounded too early does not.
    Proposal large = filled(label, call, Fill::tiny);
    large.fill = large.fills[input] = Fill::large;
    if (turn < 2) suite.add(large);
  }
}

/// Beside floats, integers and bools are indices, offsets, masks or quantised data.
void add_integer_inputs(Suite& suite, const Call& call) {
  const std::vector<std::size_t> others = inputs_where(call, std::not_fn(is_float));
  for (const Fill fill : {Fill::ties, Fill::lowest, Fill::ones, Fill::large, Fill::wide}) {
    Proposal all{"integers", call,  fill,
                 false,      false, std::vector(call.inputs.size(), Fill::normal)};
    for (const std::size_t input : others) all.fills[input] = fill;
    if (!others.empty()) suite.add(all);
  }
  for (const std::size_t input : others) {
    if (call.inputs[input].dtype == Dtype::boolean)
      suite.add(filled_alone("mask", call, input, Fill::masked));
  }
  for (std::size_t turn = 0; others.size() > 1 && turn < std::min(others.size(), kMaxLoneInputs);
       ++turn) {
    suite.add(filled_alone("values-of-" + call.inputs[others[turn]].name, call, others[turn],
                           Fill::ties));
  }
}

}  // namespace

Proposal filled(std::string label, Call call, Fill fill) {
  Proposal proposal{std::move(label), std::move(call), fill};
  for (const TensorDesc& input : proposal.call.inputs) {
    const bool takes_it = is_float(input) || !input.present || !has_floats(proposal.call);
    proposal.fills.push_back(takes_it ? fill : Fill::normal);
  }
  return proposal;
}

Proposal filled_alone(std::string label, Call call, std::size_t input, Fill fill) {
  Proposal proposal{std::move(label), std::move(call), fill};
  proposal.fills.assign(proposal.call.inputs.size(), Fill::normal);
  proposal.fills[input] = fill;
  return proposal;
}

Proposal telling(std::string label, Call call) {
  Proposal proposal = filled(std::move(label), std::move(call), Fill::tails);
  const std::vector<Fill> for_integers = {Fill::normal, Fill::wide, Fill::normal, Fill::ties};
  for (Fill& fill : proposal.fills) {
    if (fill == Fill::normal) fill = dealt(for_integers, proposal.label);
  }
  return proposal;
}

void add_fills(const Explorer& explorer, Suite& suite) {
  const Call call = with_optional_inputs(explorer).call;
  const Space& space = explorer.space();
  std::vector<Dtype> seen;
  std::size_t in_full = 0;
  for (const DtypeRow& row : space.dtypes) {
    if (std::ranges::count(seen, row.dtype) > 0) {
      std::string label = "dtypes";
      for (const Dtype dtype : row.inputs) label.append("-").append(info(dtype).name);
      // Two inputs that each take every dtype have a hundred combinations.
      if (first_turn(label) % space.dtypes.size() < 12) suite.add(telling(label, call), row);
      continue;
    }
    seen.push_back(row.dtype);
    const bool is_usual = std::ranges::count(space.usual_dtypes, row) > 0;
    const bool takes_all = accepts(explorer.op(), with(call, row));
    add_for_dtype(explorer, suite, takes_all ? call : explorer.base().call, row,
                  is_usual && in_full++ < kMaxFullDtypes);
  }
  if (!has_floats(call)) return;
  for (const Fill fill : kFillsUsedOnce) suite.add(filled("values", call, fill));
  add_lone_inputs(suite, call);
  add_integer_inputs(suite, call);
}

/// The declared shapes are the ones that a kernel's fastest paths were written for.
void add_declared_fills(const Explorer& explorer, Suite& suite) {
  std::vector<int> refills(explorer.op().workloads.size());
  for (const Case& item : declared(explorer.op(), 0)) {
    const int turn = refills[*item.workload]++;
    if (std::cmp_greater_equal(*item.workload, kMaxRefilledWorkloads) || turn > 1 ||
        item.call.inputs.empty() || !accepts(explorer.op(), item.call)) {
      continue;
    }
    const std::vector<std::size_t> floats = inputs_where(item.call, is_float);
    const Proposal proposal = floats.empty() ? filled("", item.call, Fill::wide)
                              : turn == 0
                                  ? filled_alone("", item.call, floats.front(), Fill::sparse)
                                  : filled_alone("", item.call, floats.front(), Fill::scales);
    suite.add_refill(item, proposal.fill, proposal.fills);
  }
}

}  // namespace poolcheck::cases
