#include "inputs/draw.hpp"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <future>
#include <variant>

#include "base/number_format.hpp"
#include "cases/waivers.hpp"
#include "inputs/domain.hpp"
#include "inputs/patterns.hpp"
#include "inputs/positions.hpp"
#include "ops/description.hpp"

namespace poolcheck::inputs {
namespace {

/// A long run is drawn this far on the host and then repeated on its device. As a prime, it lines
/// up with no row, plane or wrapped index.
constexpr std::int64_t kPeriod = 65521;
/// The same for each part of a mixed fill, which would else take longer to draw than to judge.
constexpr std::int64_t kMixedPeriod = 16381;
/// Indices repeat much later, so that they reach the whole of a large table.
constexpr std::int64_t kPositionsPeriod = std::int64_t{1} << 22;

using Values = std::variant<std::vector<double>, std::vector<std::int64_t>>;

Values values_of(const Run& run) {
  const auto restricted = [&](auto values) {
    restrict_values(values, run);
    return Values(std::move(values));
  };
  return is_inexact(run.dtype) ? restricted(draw_floats(run)) : restricted(draw_integers(run));
}

void put_values(const at::Tensor& flat, Values values) {
  std::visit([&](auto& typed) { repeat_into(flat, std::move(typed)); }, values);
}

void fill_positions(const at::Tensor& tensor, Run run) {
  const at::Tensor by_row =
      tensor.dim() == 0 ? tensor.view(1) : tensor.movedim(run.domain->axis, -1);
  const at::Tensor rows = by_row.contiguous();
  run.length = std::min(rows.numel(), (kPositionsPeriod / rows.size(-1) + 1) * rows.size(-1));
  repeat_into(rows.view(-1), draw_positions(run, rows.size(-1)));
  by_row.copy_(rows);
}

/// The shape without the repeats that a stride of 0 makes.
Shape distinct_shape(const TensorDesc& tensor) {
  Shape shape = tensor.shape;
  for (std::size_t axis = 0; axis < tensor.strides.size(); ++axis) {
    if (tensor.strides[axis] == 0) shape[axis] = std::min<std::int64_t>(shape[axis], 1);
  }
  return shape;
}

class Drawer {
 public:
  Drawer(const spec::OpSpec& op, const cases::Case& item)
      : op_(op), item_(item), binding_(spec::bind(op, item.call)) {
    if (binding_.outcome == spec::Outcome::accepted) description_ = ops::describe(op, binding_);
    description_.domains.resize(item.call.inputs.size());
  }

  [[nodiscard]] const ops::Description& description() const { return description_; }

  [[nodiscard]] at::Tensor draw(std::size_t input, at::Device device) const {
    const TensorDesc& wanted = item_.call.inputs[input];
    const Run run = run_of(input);
    const auto options = at::device(device).dtype(scalar_type(wanted.dtype));
    const at::Tensor tensor = at::empty(distinct_shape(wanted), options);
    if (tensor.numel() == 0) return tensor;
    if (run.domain != nullptr && holds_positions(*run.domain, run.dtype)) {
      fill_positions(tensor, run);
    } else {
      fill(tensor, run);
    }
    return tensor;
  }

 private:
  [[nodiscard]] Run run_of(std::size_t input) const {
    const std::vector<TensorDesc>& inputs = item_.call.inputs;
    const std::optional<ops::Domain>& known = description_.domains[input];
    const bool applies = known && (!known->is_typical || is_ordinary(item_.fill_of(input)));
    const ops::Domain* domain = applies ? &*known : nullptr;
    Run run{.fill = item_.fill_of(input),
            .seed = item_.seed,
            .dtype = inputs[input].dtype,
            .input = input,
            .input_count = 0,
            .domain = domain,
            .finite = applies || cases::waives_non_finite(op_, binding_, item_),
            .sums_products = description_.sums_products,
            .multiplies_many = description_.multiplies_many};
    for (std::size_t other = 0; other < inputs.size(); ++other) {
      if (item_.fill_of(other) != run.fill) continue;
      ++run.input_count;
      run.same_shapes =
          run.same_shapes && (!inputs[other].present ||
                              distinct_shape(inputs[other]) == distinct_shape(inputs[input]));
    }
    if (applies && domain->kind == spec::ValueKind::mask) run.dtype = Dtype::boolean;
    return run;
  }

  void fill(const at::Tensor& tensor, Run run) const {
    const at::Tensor flat = as_real(tensor).view(-1);
    if (run.fill == cases::Fill::mixed) return fill_mixed(flat, run);
    run.length = std::min(flat.numel(), kPeriod);
    put_values(flat, values_of(run));
    // Scaling would take values out of their domain.
    const bool is_free = run.domain == nullptr || run.domain->kind == spec::ValueKind::finite;
    if (!is_free && run.dtype != Dtype::boolean) return;
    if (is_ordinary(run.fill) && is_inexact(run.dtype) && !run.multiplies_many)
      vary_repeats(flat, kPeriod, run);
    apply_pattern(tensor, run);
  }

  void fill_mixed(const at::Tensor& flat, Run run) const {
    const auto parts = static_cast<std::int64_t>(cases::Fill::mixed);
    // Short parts are drawn sooner than a thread starts.
    const auto policy = flat.numel() > kMixedPeriod ? std::launch::async : std::launch::deferred;
    std::vector<std::pair<at::Tensor, std::future<Values>>> drawn;
    for (std::int64_t part = 0; part < parts; ++part) {
      run.fill = static_cast<cases::Fill>(part);
      if (cases::waives_fill(op_, binding_, item_, run.fill)) run.fill = cases::Fill::normal;
      const at::Tensor slice =
          flat.slice(0, flat.numel() * part / parts, flat.numel() * (part + 1) / parts);
      run.length = std::min(slice.numel(), kMixedPeriod);
      if (run.length > 0) drawn.emplace_back(slice, std::async(policy, values_of, run));
    }
    for (auto& [slice, values] : drawn) put_values(slice, values.get());
  }

  const spec::OpSpec& op_;
  const cases::Case& item_;
  spec::Binding binding_;
  ops::Description description_;
};

}  // namespace

Tensors draw_inputs(const spec::OpSpec& op, const cases::Case& item, at::Device device) try {
  const std::vector<TensorDesc>& inputs = item.call.inputs;
  const Drawer drawer(op, item);
  Tensors tensors(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].present) continue;
    tensors[i] = item.is_literal(i)
                     ? from_literals(item.values[i], inputs[i].dtype, inputs[i].shape).to(device)
                     : drawer.draw(i, device);
  }
  if (drawer.description().divides && !item.is_literal(1))
    avoid_undefined_division(tensors[0], tensors[1]);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].present) tensors[i] = tensors[i].expand(inputs[i].shape).contiguous();
  }
  return tensors;
} catch (...) {
  ref::rethrow_translated();
}

bool has_domain(const spec::OpSpec& op, const cases::Case& item) {
  return Drawer(op, item).description().restricts_values();
}

}  // namespace poolcheck::inputs
