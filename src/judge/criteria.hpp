#pragma once

#include <optional>
#include <vector>

#include "judge/emulation.hpp"
#include "ops/description.hpp"
#include "ref/reference.hpp"

namespace poolcheck::judge {

/// What a call's results are held to.
struct Criteria {
  std::vector<TensorDesc> results;  ///< All of them; see ref::results_of.
  /// Those that are present and of which the spec promises something. "Each result" means these.
  std::vector<std::size_t> judged;
  std::size_t judged_outputs = 0;  ///< How many of them are outputs, and not only written inputs.
  /// Its axes' `of_outputs` are for each result.
  ops::Description description;
  Formats formats;
  Precision allowed = Precision::float32;
  std::vector<Precision> offered;  ///< The levels past float32 that mean something here, in order.
  std::optional<spec::Tolerance> tolerance;
  std::vector<bool> exact;  ///< For each result, whether the spec says that it must be.
  double elements = 0;      ///< Of all results together.

  double cut_elements = 0;    ///< Of the largest tensor or intermediate that slices divide.
  double whole_elements = 0;  ///< Of the inputs that each slice needs whole, together.

  [[nodiscard]] const TensorDesc& result(std::size_t i) const { return results[judged[i]]; }
};

/// `precision` outranks the spec's.
Criteria criteria_for(const ref::Reference& reference, const spec::OpSpec& op,
                      const spec::Binding& binding, std::optional<Precision> precision);

}  // namespace poolcheck::judge
