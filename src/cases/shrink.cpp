#include "cases/shrink.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "cases/layout.hpp"
#include "cases/solver/solver.hpp"
#include "cases/solver/trace.hpp"
#include "ops/description.hpp"

namespace poolcheck::cases {
namespace {

/// A small call may miss the bad value by chance, so it is drawn this many times.
constexpr int kDraws = 3;
constexpr std::int64_t kFewElements = 64;

std::int64_t input_elements(const Call& call) {
  std::int64_t count = 0;
  for (const TensorDesc& input : call.inputs) count += element_count(input.shape);
  return count;
}

/// 1, 2, 3, 4, 5, 8, 9, 16, 17...: a fast path wants whole vectors, and a tail one more.
std::int64_t next_size(std::int64_t size) {
  return size < 4 || size % 2 == 0 ? size + 1 : 2 * (size - 1);
}

/// Simpler values of a param, the simplest first.
std::vector<Literal> simpler(const Literal& value) {
  std::vector<Literal> values;
  if (const auto* whole = value.get<std::int64_t>()) {
    for (const std::int64_t less : {std::int64_t{1}, std::int64_t{2}, *whole / 2, *whole - 1}) {
      if (less >= 0 && less < *whole) values.emplace_back().value = less;
    }
  } else if (const auto* items = value.get<Literal::List>()) {
    for (std::size_t index = 0; index < items->size(); ++index) {
      for (const Literal& item : simpler((*items)[index])) {
        Literal::List changed = *items;
        changed[index] = item;
        values.push_back({std::move(changed)});
      }
    }
  }
  return values;
}

/// Greedy: it keeps each simpler candidate that still fails.
class Shrinker {
 public:
  Shrinker(const spec::OpSpec& op, Case failing, const StillFails& still_fails, int tries)
      : op_(op),
        solver_(op),
        promise_(op),
        best_(std::move(failing)),
        still_fails_(still_fails),
        tries_(tries) {
    best_.workload.reset();
  }

  Case run() {
    if (best_.call.inputs.empty()) return best_;
    // Each try costs as much as its call, so a large one first gets smaller on all axes at once.
    for (std::int64_t cap = 4; cap <= 64 && !cap_sizes(cap); cap *= 4) continue;
    for (Call before; before != best_.call && tries_ > 0;) {
      before = best_.call;
      simplify_fill();
      simplify_layouts();
      shrink_sizes();
      simplify_params();
      drop_leading_axis();
    }
    best_.huge = best_.huge && input_elements(best_.call) > kHugeElements;
    return best_;
  }

 private:
  bool keep_if_failing(const Call& call, Fill fill) {
    if (!promise_.covers(call) || !accepts(op_, call)) return false;
    if (!tried_.emplace(describe(call), fill).second) return false;
    Case candidate = best_;
    candidate.call = call;
    candidate.fill = fill;
    if (fill != best_.fill) candidate.fills.clear();
    const bool by_chance = fill != Fill::normal && input_elements(call) < kFewElements;
    for (int draw = 0; draw < (by_chance ? kDraws : 1) && tries_ > 0; ++draw, ++candidate.seed) {
      --tries_;
      if (!still_fails_(candidate)) continue;
      best_ = std::move(candidate);
      return true;
    }
    return false;
  }

  bool keep_if_failing(const Call& call) {
    return call != best_.call && keep_if_failing(call, best_.fill);
  }

  [[nodiscard]] std::vector<Tie> ties() const {
    return Trace(op_, spec::bind(op_, best_.call)).ties();
  }

  [[nodiscard]] std::int64_t size_of(const Tie& tie) const {
    return *value_at(best_.call, tie.front()).get<std::int64_t>();
  }

  /// Tries the call that the solver finds for these sizes, if it is smaller. Layouts are kept.
  bool keep_if_failing(const std::vector<Edit>& sizes, const std::vector<Tie>& ties) {
    std::optional<spec::Binding> solved = solver_.solve(best_.call, sizes, ties);
    if (!solved || input_elements(solved->call) > input_elements(best_.call)) return false;
    return keep_if_failing(laid_out_like(std::move(solved->call), best_.call));
  }

  bool cap_sizes(std::int64_t cap) {
    const std::vector<Tie> all = ties();
    std::vector<Edit> sizes;
    for (const Tie& tie : all) {
      if (size_of(tie) > cap) sizes.push_back({tie.front(), integer(cap)});
    }
    return keep_if_failing(sizes, all);
  }

  /// A single fill says more than a mix, and still holds the bad value when few elements are left.
  void simplify_fill() {
    if (best_.fill == Fill::normal || keep_if_failing(best_.call, Fill::normal)) return;
    for (const Fill fill : all_fills()) {
      if (best_.fill == Fill::mixed && fill < Fill::mixed) keep_if_failing(best_.call, fill);
    }
  }

  void simplify_layouts() {
    keep_if_failing(laid_out(best_.call, Layout::contiguous));
    for (std::size_t index = 0; index < best_.call.inputs.size(); ++index) {
      Call call = best_.call;
      call.inputs[index].strides.clear();
      keep_if_failing(call);
      call = best_.call;
      call.inputs[index].storage_offset = 0;
      keep_if_failing(call);
    }
  }

  void shrink_sizes() {
    for (std::size_t index = 0;; ++index) {
      const std::vector<Tie> all = ties();
      if (index >= all.size()) return;
      shrink_size(all[index], all);
    }
  }

  /// Upwards from 1, since small tries are cheap, and then by halving the gap that is left.
  void shrink_size(const Tie& tie, const std::vector<Tie>& all) {
    const auto fails = [&](std::int64_t size) {
      return keep_if_failing({{tie.front(), integer(size)}}, all);
    };
    std::int64_t passing = 0;
    std::int64_t failing = size_of(tie);
    for (std::int64_t size = 1; size < failing; size = next_size(size)) {
      (fails(size) ? failing : passing) = size;
    }
    while (failing - passing > 1) {
      const std::int64_t middle = (passing + failing) / 2;
      (fails(middle) ? failing : passing) = middle;
    }
  }

  /// Params that depend on each other, as padding does on the window, can only go together.
  void reset_params() {
    Call call = best_.call;
    for (const spec::ParamSpec& param : op_.params) {
      const auto given = std::ranges::find(call.params, param.name, &Param::name);
      if (given == call.params.end()) continue;
      const std::vector<Literal> less = simpler(given->value);
      given->value = param.default_value.value_or(less.empty() ? given->value : less.front());
    }
    keep_if_failing(call);
  }

  void simplify_params() {
    reset_params();
    for (const spec::ParamSpec& param : op_.params) {
      const auto keep = [&](const Literal& value) {
        Call call = best_.call;
        std::ranges::find(call.params, param.name, &Param::name)->value = value;
        return keep_if_failing(call);
      };
      const Literal* value = best_.call.param(param.name);
      if (value == nullptr || *value == param.default_value) continue;
      if (param.default_value && keep(*param.default_value)) continue;
      while (std::ranges::any_of(simpler(*best_.call.param(param.name)), keep)) continue;
    }
  }

  void drop_leading_axis() {
    Call call = best_.call;
    const std::size_t rank = top_rank(call);
    for (TensorDesc& input : call.inputs) {
      if (rank < 2 || input.shape.size() != rank || input.shape.front() != 1) continue;
      input.shape.erase(input.shape.begin());
      if (!input.strides.empty()) input.strides.erase(input.strides.begin());
    }
    keep_if_failing(call);
  }

  const spec::OpSpec& op_;
  Solver solver_;
  Promise promise_;
  Case best_;
  const StillFails& still_fails_;
  int tries_;
  std::set<std::pair<std::string, Fill>> tried_;
};

Literal constant(Dtype dtype, int value) {
  if (dtype == Dtype::boolean) return {value != 0};
  if (info(dtype).kind == DtypeKind::integer) return {std::int64_t{value}};
  return {static_cast<double>(value)};
}

/// Part of one input's values.
struct Run {
  std::size_t input = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
};

}  // namespace

Case shrink(const spec::OpSpec& op, const Case& failing, const StillFails& still_fails, int tries) {
  return Shrinker(op, failing, still_fails, tries).run();
}

bool has_fixed_values(const spec::OpSpec& op, const Case& item) {
  if (!op.check.inputs.empty() || !op.check.gradient_of.empty()) return true;
  const spec::Binding binding = spec::bind(op, item.call);
  return binding.outcome == spec::Outcome::accepted &&
         ops::describe(op, binding).restricts_values();
}

Case simplify_values(const Case& failing, const StillFails& still_fails, int tries) {
  Case best = failing;
  best.expect.reset();
  std::deque<Run> runs;
  for (std::size_t input = 0; input < best.values.size(); ++input) {
    // Elements that share a place cannot change one at a time.
    if (std::ranges::count(best.call.inputs[input].strides, 0) > 0) continue;
    runs.push_back({input, 0, best.values[input].size()});
  }
  const auto set_to = [&](const Run& run, int value) {
    Case candidate = best;
    Literal::List& values = candidate.values[run.input];
    std::fill(values.begin() + run.begin, values.begin() + run.end,
              constant(best.call.inputs[run.input].dtype, value));
    if (values == best.values[run.input]) return true;
    if (tries-- <= 0 || !still_fails(candidate)) return false;
    best = std::move(candidate);
    return true;
  };
  for (; !runs.empty() && tries > 0; runs.pop_front()) {
    const Run run = runs.front();
    if (set_to(run, 0) || set_to(run, 1) || run.end - run.begin < 2) continue;
    const std::size_t middle = (run.begin + run.end) / 2;
    runs.push_back({run.input, run.begin, middle});
    runs.push_back({run.input, middle, run.end});
  }
  return best;
}

}  // namespace poolcheck::cases
