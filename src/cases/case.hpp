#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call.hpp"
#include "base/json_fwd.hpp"

namespace poolcheck::cases {

/// How an input's values are drawn. Each is seeded and means something for every dtype.
enum class Fill : std::uint8_t {
  normal,      ///< Both signs, zero mean; integers over a moderate range; bools half true.
  negative,    ///< All below zero: a max that starts from 0, padding taken as a value.
  lowest,      ///< Runs of -inf or the integer minimum, long enough to fill whole windows.
  ties,        ///< A handful of distinct values, with both zeros.
  nans,        ///< Normal values with NaN in every slot and lane, alone and in pairs.
  specials,    ///< Infinities, NaN, zeros, subnormals, extremes, small whole numbers; all pairings.
  ones,        ///< Ones with a rare large value: a narrow accumulator stops growing.
  large,       ///< One sign, near the dtype's limit: sums overflow a narrow accumulator.
  wide,        ///< Both signs over many exponents; integers over the whole range.
  quotients,   ///< Pairs whose quotient is whole or just under, in all four sign pairs.
  neighbours,  ///< Later inputs equal the first or differ in the last place (past 2^53 for int64).
  mixed,       ///< Each fill above in turn, over equal runs of the elements in logical order.
  offset,      ///< A mean far above the spread: a variance taken from the mean square cancels.
  tiny,        ///< Squares from near a usual eps to far below it.
  steep,       ///< Normal values times 16: exponentials overflow, and softmax picks one.
  exact,       ///< -1, 0 and 1, whose products and sums are exact in any order.
  zeros,       ///< All zero: attention then weighs its keys alike, exactly.
  // These start from normal values.
  scales,   ///< Rows of unlike scale, some of them all zero.
  tails,    ///< The last index of each long axis is magnified, so that dropping it shows.
  sparse,   ///< A few NaNs and infinities, placed so that most outputs stay finite.
  masked,   ///< Each row starts or ends with a run of -inf, or of false.
  outlier,  ///< One late place of the longest axis but the last is far larger than the others.
};

/// Whether its values are normal ones, apart from a pattern along the axes.
inline bool is_ordinary(Fill fill) { return fill == Fill::normal || fill >= Fill::scales; }

/// The enumerator's own name, as case files and ids spell it.
std::string_view to_string(Fill fill);
std::optional<Fill> parse_fill(std::string_view name);
std::vector<Fill> all_fills();
/// Whether it draws a NaN or an infinity for a floating dtype.
bool has_non_finite(Fill fill);

/// Past this many elements, a 32-bit index overflows.
inline constexpr std::int64_t kHugeElements = std::int64_t{1} << 31;

struct Expectation {
  struct Output {
    Dtype dtype = Dtype::float32;
    Shape shape;
    Literal::List values;
  };
  std::vector<Output> outputs;
  std::optional<std::string> error;  ///< The call must be rejected; the text is only a hint.
};

/// One thing to run: a call and its data.
struct Case {
  std::string id;  ///< Unique in its op, and the same in every run.
  std::string label;
  std::optional<int> workload;   ///< Set for a declared workload only; those are measured.
  Dtype dtype = Dtype::float32;  ///< The row's dtype.
  Call call;
  Fill fill = Fill::normal;
  std::vector<Fill> fills;  ///< For each input. Empty if they all have `fill`.
  std::uint64_t seed = 0;
  /// For each input, its values in logical order, or none if it is drawn. Empty if all are drawn.
  std::vector<Literal::List> values;
  std::optional<Expectation> expect;
  /// A tensor has over 2^31 elements: slow, and worth neither a repeat nor shrinking.
  bool huge = false;
  std::string waived;  ///< The reason of the waiver that leaves this case out; else empty.

  [[nodiscard]] Fill fill_of(std::size_t input) const {
    return input < fills.size() ? fills[input] : fill;
  }
  [[nodiscard]] bool is_literal(std::size_t input) const;
  [[nodiscard]] bool is_all_literal() const;
};

/// In words: `input float16 [1, 2, 5] strides [10, 1, 2], kernel_size=3`.
std::string describe(const Call& call);

/// The form that passes between processes. Case files have their own: see case_file.hpp.
void to_json(Json& json, const Case& item);
void from_json(const Json& json, Case& item);

}  // namespace poolcheck::cases
