#include "ops/python_refusals.hpp"

#include <algorithm>

#include "base/params.hpp"
#include "ops/api_name.hpp"
#include "spec/bind.hpp"

namespace poolcheck::ops {

bool python_refuses(const spec::OpSpec& op, const Call& call) {
  if (!op.ref_api.starts_with("torch.nn.functional.")) return false;
  const std::string name = aten_name(op.ref_api);
  const auto value = [&](std::string_view key, double otherwise) {
    return number(param(call.params, key)).value_or(otherwise);
  };
  if (name == "hardtanh") return value("min_val", -1) > value("max_val", 1);
  if (name.starts_with("binary_cross_entropy")) return call.inputs[0].shape != call.inputs[1].shape;
  if (name == "interpolate" && !call.param("mode") && call.param("align_corners")) {
    // Such a spec stands for one linear mode, and each of those takes one rank.
    const auto usable =
        std::ranges::find_if(op.workloads, [](const auto& row) { return !row.dtypes.empty(); });
    const Call first =
        spec::bind_workload(op, usable - op.workloads.begin(), usable->dtypes[0]).call;
    return call.inputs[0].shape.size() != first.inputs[0].shape.size();
  }

  // A norm needs more than one value to take its statistics from.
  const Shape& shape = call.inputs.front().shape;
  if (!name.ends_with("_norm") || shape.size() < 2) return false;
  const std::int64_t spatial = element_count(Shape(shape.begin() + 2, shape.end()));
  if (name == "batch_norm") {
    return value("eps", 1) <= 0 ||
           (is_true(param(call.params, "training")) && shape[0] * spatial == 1);
  }
  if (name == "instance_norm")
    return param(call.params, "use_input_stats") != Literal{false} && spatial == 1;
  return name == "group_norm" && element_count(shape) == value("num_groups", 0);
}

}  // namespace poolcheck::ops
