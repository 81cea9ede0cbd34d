#pragma once

#include <array>

#include "judge/answer.hpp"

/// The one list of calls on which PyTorch's CPU and CUDA kernels disagree, so that either answer is
/// right. The sign of a zero tie in `maximum` and `minimum` needs no entry, since +0 equals -0.
/// A kernel of PyTorch's that is simply wrong excuses nothing: docs/judging.md names those.
namespace poolcheck::judge {

/// Integer division by zero, and of the lowest integer by -1: the CPU raises or traps, and CUDA
/// gives a number. Any value is right there. Replaces those divisors by 1, and gives the places.
at::Tensor disarm_integer_division(bool gives_quotient, Tensors& operands);

/// Bilinear resizing to the same size: CUDA copies. The CPU blends each cell with itself at weight
/// zero, which makes NaN of an infinity.
Answer copied_or_blended(const at::Tensor& input);

/// For each of two axes, the distance in the input between neighbouring outputs.
using Steps = std::array<double, 2>;

/// Bilinear resizing by a `scale_factor` that leaves one axis's size as it was: CUDA resamples that
/// axis by `steps`, and the CPU copies along it. Gives the CPU's steps.
Steps steps_on_cpu(Steps steps, at::IntArrayRef input, at::IntArrayRef output);

}  // namespace poolcheck::judge
