// The family of scans, by name and as a spec states it.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "base/params.hpp"
#include "cases/generate.hpp"
#include "ops/description.hpp"
#include "spec/load.hpp"
#include "support/support.hpp"

namespace poolcheck::cases {
namespace {

spec::OpSpec cumsum_spec() {
  return spec::load({test::source_dir() / "tests/pairs/cumsum-carry/spec.yaml"}).ops.at(0);
}

TEST_CASE("a running sum is bounded by the length of its axis, and cut along the axes before it") {
  const spec::OpSpec op = cumsum_spec();
  const ops::Description rows = ops::describe(op, spec::bind_workload(op, 0, Dtype::float32));
  CHECK((rows.family == "scan" && rows.rule == ops::Rule::window_sum && rows.sum.terms == 1024));
  CHECK(rows.independent.size() == 1);
  const ops::Description planes = ops::describe(op, spec::bind_workload(op, 1, Dtype::float16));
  CHECK((planes.sum.terms == 2 && planes.independent.empty()));
}

TEST_CASE("a scan gets carries along rows and columns, with a Python reference too") {
  spec::OpSpec stated = cumsum_spec();
  stated.ref_api = "none";
  stated.check.family = "scan";
  for (const spec::OpSpec& op : {cumsum_spec(), stated}) {
    const std::vector<Case> all = generated(op, Depth::quick, 0);
    const auto has = [&](const char* label, const Shape& shape, std::int64_t dim) {
      return std::ranges::any_of(all, [&](const Case& item) {
        return item.label == label && item.call.inputs[0].shape == shape &&
               *item.call.param("dim") == Literal{dim};
      });
    };
    CHECK(has("carry-along-rows", {2, 16'411}, -1));
    CHECK(has("carry-along-columns", {4133, 7}, 0));
    CHECK(has("many-short-columns", {2, 65'539}, 0));
  }
}

}  // namespace
}  // namespace poolcheck::cases
