// All that the checker knows of an op beside its spec and its reference, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spec/bind.hpp"

namespace poolcheck::ops {

/// How an output's allowed error is found. docs/judging.md gives each as a formula.
enum class Rule : std::uint8_t {
  measured,         ///< From reruns of the reference with emulated rounding. It serves any op.
  exact,            ///< The op only chooses or moves values.
  ranking,          ///< Exact values, and any of the indices that tie.
  exact_or_native,  ///< The result jumps, so the precision that it is taken in decides the side.
  only_native,      ///< The op is defined by its dtype's limits.
  integer_division,
  few_ulps,
  scaled_sum,
  linear_blend,
  window_sum,
  bilinear,
};

/// An axis along which results do not affect each other, so that a call can be judged in parts.
struct IndependentAxis {
  std::int64_t parts = 1;  ///< It divides the size of each axis below.
  /// For each input, the axis that is cut. Nothing for one that every part needs whole.
  std::vector<std::optional<std::int64_t>> of_inputs;
  /// For each output. An axis that some result lacks is of no use, and is left whole.
  std::vector<std::optional<std::int64_t>> of_outputs;
};

/// For Rule::window_sum.
struct Sum {
  double terms = 1;    ///< At most this many are added for one output.
  double divisor = 1;  ///< Their sum is divided by at most this.
};

/// What an input may hold.
struct Domain : spec::ValueDomain {
  std::int64_t axis = -1;  ///< Along which indices are distinct.
  bool has_end = true;     ///< Else offsets give only where each segment starts.
  /// Other values are legal too, and hostile fills draw them. Real data lies in the domain.
  bool is_typical = false;
};

struct Description {
  std::string family;  ///< Empty if none is known.

  Rule rule = Rule::measured;
  Sum sum;
  bool gives_quotient = false;  ///< For Rule::integer_division; else it gives a remainder.
  bool gives_values = true;     ///< For Rule::ranking; else it gives indices alone.
  /// Params that the reference would derive from the dtype, and so get wrong in float64.
  std::vector<Param> fixed_params;

  std::vector<IndependentAxis> independent;  ///< The one to cut first comes first.
  /// Of the reference's largest intermediate, where that outgrows every input and output.
  double intermediate_elements = 0;
  bool overflows_on_gpu = false;  ///< LibTorch's CUDA kernel cannot serve as the reference.

  bool divides = false;          ///< The second input is a divisor of the first.
  bool sums_products = true;     ///< Huge values would overflow in some orders of evaluation only.
  bool multiplies_many = false;  ///< Ordinary values would underflow in its long products.
  std::vector<std::optional<Domain>> domains;  ///< For each input.
  /// The integer inputs whose legal values neither the family nor the spec gives.
  std::vector<std::size_t> guessed_domains;

  /// Whether some values are not legal for one of the inputs.
  [[nodiscard]] bool restricts_values() const;
  /// Whether each input has legal values in this call. Ten distinct indices below 5 have none.
  [[nodiscard]] bool has_values(const Call& call) const;
};

/// A call that is apt to break the kernels of a family. The case generator keeps as much of it as
/// the spec allows, and takes the rest from a workload.
struct Recipe {
  struct Axis {
    std::size_t input = 0;
    int axis = 0;  ///< From the end, if it is negative.
    std::int64_t size = 0;
  };

  std::string label;
  std::vector<Axis> axes;           ///< The most important first.
  std::vector<Param> params;        ///< Likewise. The op must have one of them, if there are any.
  std::string_view fill = "tails";  ///< Of the floating inputs; see docs/cases.md.
  std::vector<std::pair<std::size_t, std::string_view>> other_fills;  ///< By input.
};

/// From the op's family or a safe default, and then from what its spec states. `binding` was
/// accepted. Where the user's own function stands in for `ref_api`, that name still says what the
/// inputs hold, but not how the outputs are judged.
Description describe(const spec::OpSpec& op, const spec::Binding& binding,
                     bool own_reference = false);

/// The longest axis but the last, wherever the heads are. The shape has at least one axis.
int sequence_axis(const Shape& shape);

/// The family that the spec states, else that of its `ref_api`, else empty.
std::string family_of(const spec::OpSpec& op);

/// The recipes of a family, for an op that accepts the bound call.
std::vector<Recipe> recipes_of(std::string_view family, const spec::OpSpec& op,
                               const spec::Binding& binding);

/// The axes of an op whose outputs each come from the inputs' elements at the same place, after
/// broadcasting: all of the outputs' axes but the last `coupled`.
std::vector<IndependentAxis> leading_axes(const spec::Binding& binding, std::int64_t coupled = 0);

}  // namespace poolcheck::ops
