// Statistical tests of a mask whose elements should each be true with one chance, independently.
#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace poolcheck::judge {

/// A right mask fails `test_mask` at most this often.
inline constexpr double kMaskFalseAlarmRate = 1e-9;

/// Bool tensors of one shape.
struct RandomMask {
  at::Tensor kept;
  at::Tensor other;  ///< What another seed kept.
  at::Tensor known;  ///< The elements of which the two can be told. It must not depend on them.
};

/// The first finding against the mask, in words; empty if there is none.
std::string test_mask(const RandomMask& mask, double keep_chance);

}  // namespace poolcheck::judge
