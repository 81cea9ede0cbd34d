// Finds small calls of any op from its shapes and rules alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cases/solver/solver.hpp"
#include "cases/solver/trace.hpp"
#include "cases/space.hpp"

namespace poolcheck::cases {

/// A size that no workload takes this far is a count of heads or taps, say, and mostly stays small.
inline constexpr std::int64_t kLongSize = 16;

/// A size that can vary: some axes and params that must be equal.
struct Size {
  std::string name;  ///< Its shape symbol or param, else such as `input-axis-1`.
  Tie tie;
  std::int64_t declared = 0;    ///< Its largest value in the workloads.
  bool reaches_output = false;  ///< Else the op sums or selects over it.
  bool has_floats = false;      ///< A floating input has this axis, or the op has no such input.
};

/// An accepted call with one choice of ranks, optional inputs and params.
struct Variant {
  Call call;
  Call layout;                ///< A workload, whose strides the variant's calls have.
  std::vector<Edit> setting;  ///< What sets it apart from that workload, and so is kept.
  std::vector<Tie> ties;
  std::vector<Size> sizes;  ///< The largest in the workloads first.

  [[nodiscard]] const Size* size_named(std::string_view name) const;
  [[nodiscard]] const Size* size_at(const Place& place) const;
};

/// The value of a size in a call of its variant; 0 if the call lacks it.
std::int64_t value_of(const Size& size, const Call& call);

/// As attention has, whose scores are larger than any of its tensors.
bool has_three_operands(const Call& call);

/// What it costs to judge a call.
struct Cost {
  std::int64_t elements = 0;  ///< Of its largest tensor.
  std::int64_t flops = 0;

  /// By what factor it is over the limit; at most 1 if it is within.
  [[nodiscard]] double over(const Cost& limit) const;
};

/// Most cases stay within the first. The reference is rerun some 25 times for each.
inline constexpr Cost kUsualCost{28'000, 12'000'000};
inline constexpr Cost kMaxCost{300'000, 300'000'000};

struct SizedCall {
  Call call;
  Cost cost;
};

class Explorer {
 public:
  using Wishes = std::vector<std::pair<const Size*, std::int64_t>>;

  explicit Explorer(const Space& space);

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const spec::OpSpec& op() const { return space_.op; }
  [[nodiscard]] const Solver& solver() const { return solver_; }

  /// The workloads that differ in more than sizes, each made small, with odd sizes that differ.
  [[nodiscard]] const std::vector<Variant>& workloads() const { return workloads_; }
  [[nodiscard]] const Variant& base() const { return workloads_.front(); }
  /// The input with the most elements in the workloads. The op has inputs.
  [[nodiscard]] std::size_t main_input() const { return main_input_; }
  /// Whether outputs are sums of products over two inputs, as in matmul and attention.
  [[nodiscard]] bool contracts() const { return contracts_; }

  /// Any accepted call as a variant, in the layouts of `layout`.
  [[nodiscard]] Variant variant_of(const spec::Binding& binding, const Call& layout) const;
  /// Nothing unless the first edit can be kept. The others are kept where the rules allow. To bring
  /// the cost down, only sizes that no edit has set are made smaller.
  [[nodiscard]] std::optional<Variant> varied(const Variant& from, std::vector<Edit> edits) const;
  /// The variant with sizes near the wishes, whatever it costs. It is contiguous. The setting
  /// outranks the wishes, or all but the first.
  [[nodiscard]] std::optional<spec::Binding> solve(const Variant& variant, const Wishes& wishes,
                                                   bool first_wish_leads = false) const;
  /// The variant with sizes near the wishes. The first `kept` wishes stay, and the other sizes are
  /// made smaller to bring the cost down to the usual. Nothing if it stays over `limit`.
  [[nodiscard]] std::optional<SizedCall> sized(const Variant& variant, const Wishes& wishes,
                                               const Cost& limit = kMaxCost,
                                               std::size_t kept = 1) const;
  /// With sizes of whole vectors and tiles, which fast paths ask for.
  [[nodiscard]] Call even(const Variant& variant) const;
  /// The most that the rules allow for a size of the base, or some value past any recipe's.
  [[nodiscard]] std::int64_t largest(const Size& size) const;
  [[nodiscard]] Cost cost_of(const spec::Binding& binding) const;

 private:
  [[nodiscard]] std::optional<Variant> made_small(const Variant& variant) const;
  [[nodiscard]] Variant with_proper_multiples(Variant small, const Call& declared) const;
  [[nodiscard]] std::int64_t largest_declared(const Call& call, const Tie& tie) const;
  void tie_unread_axes(const Trace& trace, const Call& call, std::vector<Tie>& ties) const;

  const Space& space_;
  Solver solver_;
  std::vector<Variant> workloads_;
  std::size_t main_input_ = 0;
  bool contracts_ = false;
};

}  // namespace poolcheck::cases
