#include "inputs/draw.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>

#include "base/number_format.hpp"
#include "inputs/domain.hpp"
#include "inputs/fills.hpp"
#include "ops/api_name.hpp"
#include "ref/dispatch.hpp"

namespace poolcheck::inputs {
namespace {

/// A long run is drawn this far on the host and then repeated on its device. As a prime, it lines
/// up with no row, plane or wrapped index.
constexpr std::int64_t kPeriod = 65521;
/// The same for each part of a mixed fill, which would else take longer to draw than to judge.
constexpr std::int64_t kMixedPeriod = 16381;

template <class T>
at::Tensor converted(std::vector<T> values, at::ScalarType type) {
  const auto count = static_cast<std::int64_t>(values.size());
  return at::from_blob(values.data(), {count}, c10::CppTypeToScalarType<T>::value)
      .to(type, /*non_blocking=*/false, /*copy=*/true);
}

void fill_run(const at::Tensor& target, Run run, std::int64_t longest) {
  const std::int64_t count = target.numel();
  if (count == 0) return;
  run.length = std::min(count, longest);
  const at::Tensor host = is_inexact(run.dtype)
                              ? converted(draw_floats(run), target.scalar_type())
                              : converted(draw_integers(run), target.scalar_type());
  if (run.length == count) {
    target.copy_(host);
    return;
  }
  const at::Tensor period = host.to(target.device());
  const std::int64_t tail = count % run.length;
  target.narrow(0, 0, count - tail).view({-1, run.length}).copy_(period);
  target.narrow(0, count - tail, tail).copy_(period.narrow(0, 0, tail));
}

void fill(const at::Tensor& tensor, Run run) {
  const at::Tensor flat = as_real(tensor).view(-1);
  std::vector<cases::Fill> fills{run.fill};
  if (run.fill == cases::Fill::mixed) {
    fills = cases::all_fills();
    fills.erase(std::ranges::find(fills, cases::Fill::mixed), fills.end());
  }
  const auto parts = static_cast<std::int64_t>(fills.size());
  for (std::int64_t part = 0; part < parts; ++part) {
    run.fill = fills[part];
    fill_run(flat.slice(0, flat.numel() * part / parts, flat.numel() * (part + 1) / parts), run,
             parts > 1 ? kMixedPeriod : kPeriod);
  }
}

/// The shape without the repeats that a stride of 0 makes.
Shape distinct_shape(const TensorDesc& tensor) {
  Shape shape = tensor.shape;
  for (std::size_t axis = 0; axis < tensor.strides.size(); ++axis) {
    if (tensor.strides[axis] == 0) shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  return shape;
}

Tensors drawn_inputs(const spec::OpSpec& op, const cases::Case& item, at::Device device) {
  const std::vector<TensorDesc>& inputs = item.call.inputs;
  Run run{.fill = item.fill, .seed = item.seed, .input_count = inputs.size()};
  run.same_shapes = std::ranges::all_of(inputs, [&](const TensorDesc& input) {
    return !input.present || distinct_shape(input) == distinct_shape(inputs.front());
  });
  Tensors tensors(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].present) continue;
    run.input = i;
    run.dtype = inputs[i].dtype;
    tensors[i] =
        at::empty(distinct_shape(inputs[i]), at::device(device).dtype(scalar_type(run.dtype)));
    fill(tensors[i], run);
  }
  if (const spec::Binding binding = spec::bind(op, item.call);
      binding.outcome == spec::Outcome::accepted) {
    ops::Description description = ops::describe(op, binding);
    description.sums_products &= !ref::is_tagged_pointwise(ops::aten_name(op.ref_api));
    keep_in_domain(description, tensors);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].present) tensors[i] = tensors[i].expand(inputs[i].shape).contiguous();
  }
  return tensors;
}

}  // namespace

Tensors draw_inputs(const spec::OpSpec& op, const cases::Case& item, at::Device device) try {
  if (item.values.empty()) return drawn_inputs(op, item, device);
  Tensors tensors;
  for (const TensorDesc& input : item.call.inputs) {
    tensors.push_back(
        input.present
            ? from_literals(item.values.at(tensors.size()), input.dtype, input.shape).to(device)
            : at::Tensor());
  }
  return tensors;
} catch (...) {
  ref::rethrow_translated();
}

}  // namespace poolcheck::inputs
