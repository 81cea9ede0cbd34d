#include "cases/solver/solver.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/params.hpp"
#include "cases/hints.hpp"
#include "cases/solver/trace.hpp"

namespace poolcheck::cases {
namespace {

/// Calls bound in one search. A chain of repairs seldom has more than a dozen.
constexpr std::size_t kMaxSteps = 64;

void weigh(std::map<Place, double>& weights, const Place& place, double weight,
           const std::vector<Tie>& ties) {
  const Tie* tie = tie_with(ties, place);
  for (const Place& each : tie != nullptr ? *tie : Tie{place}) {
    weights[each] = std::max(weights[each], weight);
  }
}

/// A whole shape or list weighs as much as its heaviest item, and an item as the whole. The lengths
/// of shapes and the presence of inputs are given up after sizes that nobody wished for.
double weight_of(const std::map<Place, double>& weights, const Place& place) {
  double weight = place.owner == Place::Owner::input && place.item < 0 ? 0.25 : 0;
  for (const auto& [other, own] : weights) {
    const bool overlaps =
        other.item == place.item || std::min(other.item, place.item) == Place::kWhole;
    if (other.owner == place.owner && other.index == place.index && overlaps) {
      weight = std::max(weight, other.item == place.item ? own : own - 0.25);
    }
  }
  return weight;
}

bool is_empty(const TensorDesc& tensor) {
  return tensor.present && std::ranges::count(tensor.shape, 0) > 0;
}

/// An empty output of inputs that are not empty comes from a window that does not fit.
bool is_solved(const spec::Binding& binding) {
  return binding.outcome == spec::Outcome::accepted &&
         (std::ranges::none_of(binding.outputs, is_empty) ||
          std::ranges::any_of(binding.call.inputs, is_empty));
}

}  // namespace

struct Solver::Search {
  const std::vector<Tie>& ties;
  std::vector<Call> visited;
};

bool accepts(const spec::OpSpec& op, const Call& call) {
  return spec::bind(op, call).outcome == spec::Outcome::accepted;
}

Solver::Solver(const spec::OpSpec& op) : op_(op) {
  for (const spec::ParamSpec& param : op.params) values_.push_back(likely_values(op, param));
}

std::optional<spec::Binding> Solver::solve(Call start, std::span<const Edit> wishes,
                                           const std::vector<Tie>& ties) const {
  Weights weights;
  for (std::size_t rank = wishes.size(); rank-- > 0;) {
    change(start, wishes[rank], ties);
    weigh(weights, wishes[rank].place, static_cast<double>(wishes.size() - rank), ties);
  }
  Search search{ties};
  return descend(start, weights, std::nullopt, search);
}

bool Solver::change(Call& call, const Edit& edit, const std::vector<Tie>& ties) const {
  const Place& place = edit.place;
  if (place.owner == Place::Owner::param && place.item == Place::kWhole &&
      !op_.params[place.index].type.admits(edit.value)) {
    return false;
  }
  if (place.item == Place::kPresence) {
    const spec::TensorSpec& declared = op_.inputs[place.index];
    if (!declared.optional) return false;
    TensorDesc& input = call.inputs[place.index];
    if (is_true(edit.value) && !input.present) {
      // The rules will correct this where they say more.
      const TensorDesc like = std::ranges::max(call.inputs, {}, [](const TensorDesc& other) {
        return other.present ? std::ssize(other.shape) : -1;
      });
      const bool takes = std::ranges::count(declared.dtypes, like.dtype) > 0;
      input = {declared.name, takes ? like.dtype : declared.dtypes.front(), like.shape};
    }
  }
  const Tie* tie = tie_with(ties, place);
  for (const Place& each : tie != nullptr ? *tie : Tie{place}) apply(call, {each, edit.value});
  return true;
}

std::vector<Repair> Solver::dtype_repairs(const Call& call) const {
  std::vector<Repair> repairs;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    for (const Dtype dtype : call.inputs[i].present ? op_.inputs[i].dtypes : std::vector<Dtype>()) {
      if (dtype == call.inputs[i].dtype) continue;
      repairs.push_back({{Place::of_input(i, Place::kDtype), {std::string(info(dtype).name)}}});
    }
  }
  return repairs;
}

/// `guessed_at` is the number of requirements that held before a guess led to this call.
std::optional<spec::Binding> Solver::descend(const Call& call, const Weights& weights,
                                             std::optional<std::size_t> guessed_at,
                                             Search& search) const {
  if (search.visited.size() == kMaxSteps || std::ranges::count(search.visited, call) > 0) {
    return std::nullopt;
  }
  search.visited.push_back(call);
  spec::Binding binding = spec::bind(op_, call);
  if (is_solved(binding)) return binding;

  const bool wrong_dtypes = binding.code == "dtype-mismatch" || binding.code == "unlisted-dtypes";
  // Binding derives the inputs that are left out, and the search must see them left out.
  binding.call = call;
  const Trace trace(op_, binding);
  if (guessed_at && trace.progress() <= *guessed_at) return std::nullopt;
  Inversion inversion(values_);
  if (trace.violation() != nullptr) inversion.make_truth(trace.violation(), true);
  std::vector<Repair> repairs = inversion.take();
  if (trace.violation() == nullptr && wrong_dtypes) repairs = dtype_repairs(call);

  const auto weight = [&](const Repair& repair) { return weight_of(weights, repair.edit.place); };
  double heaviest = 0;
  for (const Repair& repair : repairs) heaviest = std::max(heaviest, weight(repair));
  // Of two inputs, the later one follows the earlier.
  std::ranges::stable_sort(repairs, {}, [&](const Repair& repair) {
    const Place& place = repair.edit.place;
    return std::tuple(weight(repair), repair.is_guess, place.owner,
                      -static_cast<std::int64_t>(place.index));
  });
  for (const Repair& repair : repairs) {
    Call changed = call;
    if (!change(changed, repair.edit, search.ties)) continue;
    // The edited place now carries the wish that it served.
    Weights inherited = weights;
    weigh(inherited, repair.edit.place, std::max(heaviest - 0.5, 0.5), search.ties);
    const auto progress = repair.is_guess ? std::optional(trace.progress()) : std::nullopt;
    if (auto solved = descend(changed, inherited, progress, search)) return solved;
  }
  return std::nullopt;
}

}  // namespace poolcheck::cases
