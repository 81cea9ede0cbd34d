// The rule for bilinear interpolation. In the comments, u is the roundoff of float32.

#include <ATen/ops/arange.h>
#include <ATen/ops/where.h>

#include <cmath>

#include "judge/disagreements.hpp"

namespace poolcheck::judge {
namespace {

/// A coordinate rounds in the scale (twice, if that is a reciprocal), the product and the shift.
constexpr double kCoordinateRoundings = 4;
/// A weight, a product and a sum for each axis, and two to spare for weights multiplied ahead.
constexpr double kBlendRoundings = 8;

/// Where the outputs along one axis read the input.
class Axis {
 public:
  /// `step` is the distance in the input between neighbouring outputs.
  Axis(const at::Tensor& input, std::int64_t dim, std::int64_t outputs, double step,
       bool align_corners, double roundoff)
      : dim_(dim), last_(input.size(dim) - 1) {
    const at::Tensor index = at::arange(outputs, input.options().dtype(at::kDouble));
    source_ = (align_corners ? index * step : (index + 0.5) * step - 0.5).clamp(0, last_);
    drift_ = (source_ + 1) * (kCoordinateRoundings * roundoff);
    cells_ = 2 + static_cast<int>(std::ceil(2 * kCoordinateRoundings * roundoff * (last_ + 1)));
  }

  /// How far a float32 coordinate can be from the true one. It broadcasts against the output.
  [[nodiscard]] at::Tensor drift() const { return shaped(drift_); }
  /// Where a cell's weight may be zero for one right kernel and not for another.
  [[nodiscard]] at::Tensor on_a_cell() const { return shaped(is_whole()); }

  /// The largest of the cells that a right kernel may read.
  [[nodiscard]] at::Tensor largest(const at::Tensor& values) const {
    const at::Tensor first = (source_ - drift_).floor();
    const at::Tensor last = (source_ + drift_).floor() + 1;
    at::Tensor result = cell(values, first);
    for (int next = 1; next < cells_; ++next)
      result = result.maximum(cell(values, last.minimum(first + next)));
    return result;
  }

  /// Interpolates without reading a cell whose weight is zero, or nearly.
  [[nodiscard]] at::Tensor blend(const at::Tensor& values) const {
    const at::Tensor source = at::where(is_whole(), source_.round(), source_);
    const at::Tensor weight = shaped(at::where(is_whole(), 0.5, source.frac()));
    return cell(values, source.floor()) * (1 - weight) + cell(values, source.ceil()) * weight;
  }

 private:
  [[nodiscard]] at::Tensor is_whole() const { return (source_ - source_.round()).abs().le(drift_); }
  [[nodiscard]] at::Tensor shaped(const at::Tensor& line) const {
    return dim_ == 2 ? line.unsqueeze(1) : line;
  }
  [[nodiscard]] at::Tensor cell(const at::Tensor& values, const at::Tensor& index) const {
    return values.index_select(dim_, index.clamp(0, last_).to(at::kLong));
  }

  std::int64_t dim_;
  std::int64_t last_;
  int cells_;
  at::Tensor source_;
  at::Tensor drift_;
};

/// Adds what is right for one reading of the coordinates. `value` is LibTorch's answer for that
/// reading, or undefined where it has none on this device.
void add_reading(Answer& result, const Problem& problem, const at::Tensor& input,
                 at::IntArrayRef shape, const Steps& steps, at::Tensor value) {
  const FloatFormat format = problem.arithmetic();
  const bool align_corners = is_true(param(problem.params, "align_corners"));
  const Axis rows(input, 2, shape[2], steps[0], align_corners, format.roundoff());
  const Axis columns(input, 3, shape[3], steps[1], align_corners, format.roundoff());
  const auto largest = [&](const at::Tensor& values) {
    return rows.largest(columns.largest(values));
  };
  const auto blend = [&] { return rows.blend(columns.blend(input)); };
  if (!value.defined()) value = blend();

  // A coordinate that is off by d moves the result by at most d times the cells' spread.
  const at::Tensor finite = finite_part(input);
  const at::Tensor high = largest(finite);
  const at::Tensor negated_low = largest(-finite);
  const at::Tensor spread = high + negated_low;
  const at::Tensor size = high.maximum(negated_low);
  const at::Tensor error = (spread * (rows.drift() + columns.drift()))
                               .add_(size, kBlendRoundings * format.roundoff())
                               .add_(size.sign(), kBlendRoundings * format.ulp(0));
  result.bands.push_back({value, error});

  if (finite.equal(input) && finite.abs().le(format.max / 4).all().item<bool>()) return;
  result.allow_overflow(spread.maximum(size + error).gt(format.max), value);
  // 0 * inf is NaN, a weight of 1e-7 gives inf, and a kernel that skips the cell gives neither.
  const at::Tensor in_doubt =
      largest(finite.ne(input)).logical_and(rows.on_a_cell().logical_or(columns.on_a_cell()));
  const at::Tensor skipping = blend();
  result.bands.push_back({skipping, error, in_doubt});
  result.allow_overflow(in_doubt, skipping);
}

}  // namespace

Answers bilinear(const Problem& problem) {
  const at::Tensor input = problem.inputs_in(Dtype::float64).front();
  at::Tensor value = problem.call({input}).front();
  const Shape shape = value.sizes().vec();
  if (input.sizes() == shape) return {copied_or_blended(input)};

  const bool align_corners = is_true(param(problem.params, "align_corners"));
  const bool recomputed = is_true(param(problem.params, "recompute_scale_factor"));
  Literal::List scales = items(param(problem.params, "scale_factor"), 2);
  Steps given{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto cells = static_cast<double>(input.size(2 + axis));
    const auto outputs = static_cast<double>(shape[2 + axis]);
    const std::optional<double> scale = recomputed ? std::nullopt : number(scales[axis]);
    given[axis] = scale ? 1 / *scale : cells / outputs;
    if (align_corners) given[axis] = outputs > 1 ? (cells - 1) / (outputs - 1) : 0;
    if (cells == outputs) scales[axis] = {1.0};
  }

  // A factor of 1 gives the CPU's answer on either device.
  const Steps kept = steps_on_cpu(given, input.sizes(), shape);
  if (kept != given) {
    Params params = problem.params;
    set_param(params, "scale_factor", {scales});
    value = problem.reference.call({input}, params).front();
  }
  Answer result;
  add_reading(result, problem, input, shape, kept, value);
  if (kept != given) add_reading(result, problem, input, shape, given, {});
  return {result};
}

}  // namespace poolcheck::judge
