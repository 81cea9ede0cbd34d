#include "cases/waivers.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/number_format.hpp"

namespace poolcheck::cases {
namespace {

constexpr std::string_view kNonFinite = "non-finite";

bool matches_id(const spec::Waiver& waiver, const Case& item) {
  return waiver.cases.empty() || std::ranges::any_of(waiver.cases, [&](const std::string& glob) {
           return fnmatch(glob.c_str(), item.id.c_str(), 0) == 0;
         });
}

bool names(const spec::Waiver& waiver, std::string_view fill) {
  return std::ranges::count(waiver.fills, fill) > 0;
}

bool matches_fills(const spec::Waiver& waiver, const Case& item) {
  if (waiver.fills.empty()) return true;
  for (std::size_t input = 0; input < item.call.inputs.size(); ++input) {
    const TensorDesc& tensor = item.call.inputs[input];
    const Fill fill = item.fill_of(input);
    // `specials` and `mixed` have much else to show, so they run with their finite values.
    const bool only_non_finite = is_inexact(tensor.dtype) && has_non_finite(fill) &&
                                 fill != Fill::specials && fill != Fill::mixed;
    if (tensor.present &&
        (names(waiver, to_string(fill)) || (only_non_finite && names(waiver, kNonFinite)))) {
      return true;
    }
  }
  return false;
}

bool any_names(const spec::OpSpec& op, const spec::Binding& binding, const Case& item,
               std::string_view fill) {
  return std::ranges::any_of(binding.waived, [&](std::size_t index) {
    return matches_id(op.check.waive[index], item) && names(op.check.waive[index], fill);
  });
}

}  // namespace

const spec::Waiver* waiver_of(const spec::OpSpec& op, const Case& item) {
  if (op.check.waive.empty() || item.workload) return nullptr;
  for (const std::size_t index : spec::bind(op, item.call).waived) {
    const spec::Waiver& waiver = op.check.waive[index];
    if (matches_id(waiver, item) && matches_fills(waiver, item)) return &waiver;
  }
  return nullptr;
}

bool waives_fill(const spec::OpSpec& op, const spec::Binding& binding, const Case& item,
                 Fill fill) {
  return any_names(op, binding, item, to_string(fill));
}

bool waives_non_finite(const spec::OpSpec& op, const spec::Binding& binding, const Case& item) {
  return any_names(op, binding, item, kNonFinite);
}

}  // namespace poolcheck::cases
