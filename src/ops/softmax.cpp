// Softmax and its logarithms.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return is_among(op, "softmax log_softmax logsumexp"); }

void describe_call(const NamedCall& call, Description& description) {
  description.sums_products = false;
  description.independent = batch_axes(call.binding, first_dim(call, 0));
}

std::vector<Recipe> recipes(const NamedCall& /*call*/) {
  return {
      // The maximum comes in any block of the row, and earlier sums must be rescaled.
      {"steep-row", {{0, -1, 2500}, {0, 0, 7}}, {}, "steep"},
      // A row that is taken in parts has some with no finite value, and its maximum in the last.
      {"masked-long-row", {{0, -1, 33'000}, {0, 0, 3}}, {}, "masked"},
      {"masked-columns", {{0, 0, 300}, {0, -1, 35}}, {{"dim", {std::int64_t{0}}}}, "lowest"},
  };
}

}  // namespace

const Family kSoftmax{"softmax", has, describe_call, recipes};

}  // namespace poolcheck::ops
