// Interpolation to another size.

#include "ops/families.hpp"

namespace poolcheck::ops {
namespace {

bool has(std::string_view op) { return op == "interpolate"; }

void describe_call(const NamedCall& call, Description& description) {
  // A spec with `align_corners` and no mode means the linear one.
  const bool linear = call.param("mode").is_none()
                          ? call.binding.call.param("align_corners") != nullptr
                          : is_text(call.param("mode"), "bilinear");
  if (linear && call.shape(0).size() == 4 && call.gives_reals() &&
      !is_true(call.param("antialias"))) {
    description.rule = Rule::bilinear;
  }
  description.sums_products = false;
  description.independent = batch_axes(call.binding, 2);
}

}  // namespace

const Family kResize{"resize", has, describe_call};

}  // namespace poolcheck::ops
