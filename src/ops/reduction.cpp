// Sums, products and moments along axes.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op,
                  "sum mean prod var std var_mean std_mean linalg_vector_norm "
                  "nansum all any count_nonzero");
}

void describe_call(const NamedCall& call, Description& description) {
  description.independent = batch_axes(call.binding, first_dim(call, 0));
  description.multiplies_many = call.is({"prod"});
  if (!call.is({"sum", "mean"})) return;
  description.sums_products = false;
  if (!call.gives_reals()) return;
  const double per_output = static_cast<double>(element_count(call.shape(0))) /
                            std::max<double>(element_count(call.output().shape), 1);
  const double terms = std::max(per_output, 1.0);
  description.rule = Rule::window_sum;
  description.sum = {terms, call.is({"mean"}) ? terms : 1};
}

std::vector<Recipe> recipes(const NamedCall& /*call*/) {
  return {
      // Blocks must then combine their partial results.
      {"all-axes", {{0, -1, 4099}, {0, 0, 19}}, {{"dim", {}}}},
      {"long-columns", {{0, 0, 2051}, {0, -1, 35}}, {{"dim", {std::int64_t{0}}}}},
  };
}

}  // namespace

const Family kReduction{"reduction", has, describe_call, recipes};

}  // namespace poolcheck::ops
