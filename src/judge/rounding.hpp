// Rounding errors, made on purpose in float64 tensors.
#pragma once

#include <ATen/core/Tensor.h>

#include <random>

#include "base/number_format.hpp"

namespace poolcheck::judge {

/// Whether every element has at most this many significant bits.
bool fits_digits(const at::Tensor& values, int digits);

/// Seeded, so that a verdict is the same in every run.
class RoundingErrors {
 public:
  explicit RoundingErrors(std::uint64_t seed) : random_(seed) {}

  /// Independent values of mean 0 and variance 1, with the shape and the device of `like`.
  at::Tensor noise(const at::Tensor& like);
  /// In place: values * (1 + deviation * noise).
  void add_relative(const at::Tensor& values, double deviation);
  /// In place: values + scales * deviation * noise. `scales` has the shape of `values`.
  void add_scaled(const at::Tensor& values, const at::Tensor& scales, double deviation);

  enum class Mode : std::uint8_t { nearest, toward_zero };
  /// Rounds in place to a grid that is stretched at random: round(x * s) / s. Equal values then
  /// err alike, as they do in a kernel, and each run errs anew. Nothing overflows.
  void round(const at::Tensor& values, const FloatFormat& format, Mode mode = Mode::nearest);

 private:
  at::Tensor next_period(at::Device device);

  std::mt19937_64 random_;
};

}  // namespace poolcheck::judge
