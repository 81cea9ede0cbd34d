// Running sums and products along an axis.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return is_among(op, "cumsum cumprod logcumsumexp"); }

void describe_call(const NamedCall& call, Description& description) {
  description.independent = batch_axes(call.binding, first_dim(call, 0));
  description.multiplies_many = call.is({"cumprod"});
  description.sums_products = call.is({"cumprod"});
  if (!call.is({"cumsum"}) || !call.gives_reals()) return;
  description.rule = Rule::window_sum;
  description.sum = {std::max<double>(size_along_dim(call, 0, -1), 1), 1};
}

std::vector<Recipe> recipes(const NamedCall& call) {
  const auto along = [&](std::int64_t dim) {
    return call.binding.call.param("dim") == nullptr ? std::vector<Param>{}
                                                     : std::vector<Param>{{"dim", {dim}}};
  };
  // Exact sums show any carry that is lost. A product would end at the first of their zeros.
  const std::string_view fill = call.is({"cumprod"}) ? "normal" : "exact";
  return {
      // Each block needs the total of all blocks before it, and not only of its neighbour.
      {"carry-along-rows", {{0, -1, 16'411}, {0, 0, 2}}, along(-1), fill},
      {"carry-along-columns", {{0, 0, 4133}, {0, -1, 7}}, along(0), fill},
      // A block for each line passes the limit of a grid's y.
      {"many-short-columns", {{0, -1, 65'539}, {0, 0, 2}}, along(0), "normal"},
      // A running maximum moves often, or starts at minus infinity.
      {"steep-line", {{0, -1, 2500}, {0, 0, 7}}, along(-1), "steep"},
      {"masked-start", {{0, -1, 300}, {0, 0, 7}}, along(-1), "masked"},
  };
}

}  // namespace

const Family kScan{"scan", has, describe_call, recipes};

}  // namespace poolcheck::ops
