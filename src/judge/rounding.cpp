#include "judge/rounding.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>

#include <cmath>
#include <map>
#include <numbers>

#include "judge/answer.hpp"

namespace poolcheck::judge {
namespace {

constexpr int kFloat64Digits = 53;
/// Drawing noise for each step would cost more than the step. A prime lines up with no row.
constexpr std::int64_t kNoisePeriod = 262139;

double unit_interval(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11) * 0x1p-53;
}

/// Two periods, so that any stretch of one period lies within it.
const at::Tensor& noise_table(at::Device device) {
  // Never destroyed: at exit the CUDA runtime may be gone first.
  static auto* const tables = new std::map<c10::DeviceType, at::Tensor>;
  at::Tensor& table = (*tables)[device.type()];
  if (table.defined()) return table;
  const at::Tensor period = at::empty({kNoisePeriod}, at::kDouble);
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): the same in every run.
  std::generate_n(period.data_ptr<double>(), kNoisePeriod,
                  [&] { return (2 * unit_interval(random) - 1) * std::numbers::sqrt3; });
  table = period.repeat({2}).to(device);
  return table;
}

bool spans_periods(const at::Tensor& values) {
  return values.numel() > kNoisePeriod && values.is_contiguous();
}

/// A row for each whole period, and the rest. Noise broadcast over these is never written out.
std::array<at::Tensor, 2> in_periods(const at::Tensor& values) {
  const at::Tensor flat = values.view(-1);
  const std::int64_t whole = flat.numel() / kNoisePeriod * kNoisePeriod;
  return {flat.slice(0, 0, whole).view({-1, kNoisePeriod}), flat.slice(0, whole)};
}

std::int64_t dropped_bits(int digits) { return (std::int64_t{1} << (kFloat64Digits - digits)) - 1; }

}  // namespace

bool fits_digits(const at::Tensor& values, int digits) {
  return !values.view(at::kLong).bitwise_and(dropped_bits(digits)).any().item<bool>();
}

at::Tensor RoundingErrors::next_period(at::Device device) {
  const auto start = static_cast<std::int64_t>(random_() % kNoisePeriod);
  return noise_table(device).narrow(0, start, kNoisePeriod);
}

at::Tensor RoundingErrors::noise(const at::Tensor& like) {
  const std::int64_t count = like.numel();
  at::Tensor line = next_period(like.device());
  if (count > kNoisePeriod) line = line.repeat({count / kNoisePeriod + 1});
  return line.narrow(0, 0, count).view(like.sizes());
}

void RoundingErrors::add_relative(const at::Tensor& values, double deviation) {
  if (!spans_periods(values)) {
    values.mul_(noise(values).mul(deviation).add_(1));
    return;
  }
  const at::Tensor factors = next_period(values.device()).mul(deviation).add_(1);
  for (const at::Tensor& part : in_periods(values)) part.mul_(factors.narrow(0, 0, part.size(-1)));
}

void RoundingErrors::add_scaled(const at::Tensor& values, const at::Tensor& scales,
                                double deviation) {
  if (!spans_periods(values) || !spans_periods(scales)) {
    values.addcmul_(scales, noise(values), deviation);
    return;
  }
  const at::Tensor line = next_period(values.device());
  const auto parts = in_periods(values);
  const auto their_scales = in_periods(scales);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i].addcmul_(their_scales[i], line.narrow(0, 0, parts[i].size(-1)), deviation);
  }
}

void RoundingErrors::round(const at::Tensor& values, const FloatFormat& format, Mode mode) {
  const double stretch = std::exp2(-unit_interval(random_));
  values.mul_(stretch);
  const at::Tensor bits = values.view(at::kLong);
  const std::int64_t dropped = dropped_bits(format.digits);
  if (mode == Mode::nearest) bits.add_(dropped / 2);
  bits.bitwise_and_(~dropped);
  if (format.min_exponent > float_format(Dtype::float32).min_exponent) {
    // Adding this leaves no bit below the smallest subnormal.
    const double shift = 1.5 * std::ldexp(format.ulp(0), kFloat64Digits - 1);
    const at::Tensor before = finite_part(values);
    values.add_(shift).sub_(shift);
    // What is flushed would err alike in every run, though a kernel may round it at another scale.
    values.addcmul_(before.mul_(values.eq(0)), noise(values));
  }
  values.div_(stretch);
}

}  // namespace poolcheck::judge
