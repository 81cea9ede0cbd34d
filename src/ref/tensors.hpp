#pragma once

#include <ATen/core/Tensor.h>

#include <stdexcept>
#include <vector>

#include "base/call.hpp"

namespace poolcheck {

/// In the spec's order. An optional input that was left out is an undefined tensor.
using Tensors = std::vector<at::Tensor>;

/// Throws Unavailable for a dtype that LibTorch lacks.
at::ScalarType scalar_type(Dtype dtype);
/// Throws Unavailable for a dtype that specs cannot name.
Dtype dtype_of(const at::Tensor& tensor);

/// The elements in logical order. A complex element is a list of two numbers.
Literal::List to_literals(const at::Tensor& tensor);
/// A contiguous CPU tensor. Throws UsageError if the count is wrong or a value does not fit.
at::Tensor from_literals(const Literal::List& values, Dtype dtype, const Shape& shape);

/// A complex tensor as pairs of reals along a new last axis; any other as it is.
at::Tensor as_real(const at::Tensor& tensor);

namespace ref {

/// The reference refuses a call, or gives other outputs than the spec: `reference-disagrees`.
class Refused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Call it in a handler: throws what was caught, without LibTorch's backtrace. Exhausted memory
/// becomes OutOfMemory, and an argument that LibTorch refuses becomes Refused.
[[noreturn]] void rethrow_translated();

}  // namespace ref
}  // namespace poolcheck
