// Sums, products and moments along axes.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) {
  return is_among(op, "sum mean cumsum cumprod prod var std var_mean std_mean linalg_vector_norm");
}

void describe_call(const NamedCall& call, Description& description) {
  description.independent = batch_axes(call.binding, first_dim(call, 0));
  if (!call.is({"sum", "mean", "cumsum"})) return;
  description.sums_products = false;
  if (!call.gives_reals()) return;
  const double per_output = static_cast<double>(element_count(call.shape(0))) /
                            std::max<double>(element_count(call.output().shape), 1);
  const double terms =
      std::max<double>(call.is({"cumsum"}) ? size_along_dim(call, 0, -1) : per_output, 1);
  description.rule = Rule::window_sum;
  description.sum = {terms, call.is({"mean"}) ? terms : 1};
}

}  // namespace

const Family kReduction{"reduction", has, describe_call};

}  // namespace poolcheck::ops
