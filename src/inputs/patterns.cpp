#include "inputs/patterns.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/number_format.hpp"
#include "cases/rng.hpp"
#include "ops/description.hpp"

namespace poolcheck::inputs {
namespace {

/// A shorter axis counts heads, taps or items of a batch, and has no tail.
constexpr std::int64_t kLongAxis = 8;
/// A product of two tails then weighs as much as 256 other terms.
constexpr double kTailFactor = 4;
/// A score of this size often overflows an exponential, and 8-bit floats still hold the values.
constexpr double kOutlierFactor = 64;
constexpr std::int64_t kMaxNonFinite = 6;
constexpr std::int64_t kMaxMaskedRows = 512;
constexpr std::int64_t kMaxDrawnRows = 65521;

/// LibTorch has no arithmetic on 8-bit floats.
at::Tensor computable(const at::Tensor& tensor) {
  return tensor.element_size() == 1 ? tensor.to(at::kFloat) : tensor;
}

void scale_rows(const at::Tensor& tensor, cases::Rng& rng) {
  const std::int64_t length = tensor.dim() > 1 ? tensor.size(-1) : 1;
  const std::int64_t rows = tensor.numel() / length;
  std::vector<double> drawn(std::min(rows, kMaxDrawnRows));
  for (double& factor : drawn) {
    factor = rng.one_in(12) ? 0 : std::ldexp(1.0, static_cast<int>(rng.between(-8, 6)));
  }
  const at::Tensor by_row = tensor.view({rows, length});
  const at::Tensor factors = at::empty({rows}, computable(by_row.narrow(0, 0, 0)).options());
  repeat_into(factors, std::move(drawn));
  by_row.copy_(computable(by_row).mul(factors.unsqueeze(1)));
}

void magnify_tails(const at::Tensor& tensor) {
  // All are read first, so that a corner is magnified once.
  std::vector<std::pair<at::Tensor, at::Tensor>> tails;
  for (std::int64_t axis = 0; axis < tensor.dim(); ++axis) {
    if (tensor.size(axis) < kLongAxis) continue;
    const at::Tensor tail = tensor.select(axis, -1);
    tails.emplace_back(tail, computable(tail).mul(kTailFactor));
  }
  for (const auto& [tail, magnified] : tails) tail.copy_(magnified);
}

/// Only one, since two large scores that nearly tie would magnify a right kernel's rounding. Some
/// places follow it, so that queries see it under a causal mask.
void magnify_outlier(const at::Tensor& tensor) {
  if (tensor.dim() == 0) return;
  const int axis = ops::sequence_axis(tensor.sizes().vec());
  const at::Tensor outlier = tensor.select(axis, -1 - tensor.size(axis) / 8);
  outlier.copy_(computable(outlier).mul(kOutlierFactor));
}

/// Each row is all true or all false but for its last element, which so decides `all` and `any`.
void level_rows(const at::Tensor& tensor) {
  if (tensor.dim() == 0 || tensor.size(-1) < 2) return;
  tensor.slice(-1, 1, -1).copy_(tensor.narrow(-1, 0, 1).clone());
}

/// Each row loses a start or an end of any length short of the whole, as under a padding mask.
void mask_ends(const at::Tensor& tensor, const Run& run, cases::Rng& rng) {
  if (tensor.dim() == 0) return;
  const std::int64_t length = tensor.size(-1);
  const at::Tensor by_row = tensor.view({-1, length});
  if (run.dtype == Dtype::boolean) by_row.fill_(true);
  const double masked = run.dtype == Dtype::boolean ? 0 : -std::numeric_limits<double>::infinity();
  for (std::int64_t row = 0; row < std::min(by_row.size(0), kMaxMaskedRows); ++row) {
    const std::int64_t count = row == 0 ? length - 1 : rng.between(0, length - 1);
    if (count > 0)
      repeat_into(by_row[row].narrow(0, row % 3 == 2 ? length - count : 0, count),
                  std::vector{masked});
  }
}

/// They share the last index of each short axis, and touch a quarter of a long one at most.
void scatter_non_finite(const at::Tensor& tensor, cases::Rng& rng) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::array kValues{std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity};
  std::int64_t count = kMaxNonFinite;
  for (const std::int64_t size : tensor.sizes()) {
    if (size >= kLongAxis) count = std::min(count, size / 4);
  }
  const std::int64_t first = rng.between(0, 2);
  for (std::int64_t turn = 0; turn < count; ++turn) {
    at::Tensor element = tensor;
    for (const std::int64_t size : tensor.sizes()) {
      element =
          element.select(0, size < kLongAxis || turn == 0 ? size - 1 : rng.between(0, size - 1));
    }
    repeat_into(element.view(-1), std::vector{kValues.at((first + turn) % 3)});
  }
}

}  // namespace

template <class T>
void repeat_into(const at::Tensor& target, std::vector<T> values) {
  const auto period = static_cast<std::int64_t>(values.size());
  const at::Tensor wide =
      at::from_blob(values.data(), {period}, c10::CppTypeToScalarType<T>::value);
  const at::Tensor host = at::empty({period}, target.scalar_type());
  // In pieces that LibTorch leaves to this thread: waking its others takes longer than the work.
  constexpr std::int64_t kPiece = 32767;
  for (std::int64_t first = 0; first < period; first += kPiece) {
    host.slice(0, first, first + kPiece).copy_(wide.slice(0, first, first + kPiece));
  }
  if (period == target.numel()) {
    target.copy_(host);
    return;
  }
  const at::Tensor once = host.to(target.device());
  const std::int64_t tail = target.numel() % period;
  target.narrow(0, 0, target.numel() - tail).view({-1, period}).copy_(once);
  target.narrow(0, target.numel() - tail, tail).copy_(once.narrow(0, 0, tail));
}

template void repeat_into(const at::Tensor&, std::vector<double>);
template void repeat_into(const at::Tensor&, std::vector<std::int64_t>);

void vary_repeats(const at::Tensor& flat, std::int64_t period, const Run& run) {
  if (flat.numel() <= period || flat.element_size() == 1) return;
  const std::int64_t whole = flat.numel() / period;
  cases::Rng rng(run.seed + 1, ~run.input);
  std::vector<double> drawn(whole + 1, 1);
  std::generate(drawn.begin() + 1, drawn.end(), [&] { return 0.75 + rng.uniform() / 2; });
  const at::Tensor factors = at::empty({whole + 1}, flat.options());
  repeat_into(factors, std::move(drawn));
  flat.narrow(0, 0, whole * period)
      .view({whole, period})
      .mul_(factors.narrow(0, 0, whole).unsqueeze(1));
  flat.slice(0, whole * period).mul_(factors.narrow(0, whole, 1));
}

void apply_pattern(const at::Tensor& tensor, const Run& run) {
  if (run.fill == cases::Fill::tails && run.dtype == Dtype::boolean) level_rows(tensor);
  cases::Rng rng(run.seed + 2, ~run.input);
  const bool can_mask = run.dtype == Dtype::boolean || (is_inexact(run.dtype) && !run.finite);
  if (run.fill == cases::Fill::masked && can_mask) mask_ends(tensor, run, rng);
  if (!is_inexact(run.dtype)) return;
  if (run.fill == cases::Fill::scales) scale_rows(tensor, rng);
  if (run.fill == cases::Fill::tails) magnify_tails(tensor);
  if (run.fill == cases::Fill::outlier) magnify_outlier(tensor);
  if (run.fill == cases::Fill::sparse && !run.finite) scatter_non_finite(tensor, rng);
}

}  // namespace poolcheck::inputs
