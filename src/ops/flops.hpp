// The FLOPs of single ATen calls. Drafts are fitted to these counts, and formulas checked by them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/primitives.hpp"

namespace poolcheck::ops {

/// A count as a product of sizes. Its factors stay apart, so that each can be fitted to a formula.
struct Term {
  std::int64_t coefficient = 1;
  Shape factors;
};

double total(const std::vector<Term>& terms);

/// Whether the op is a matrix product, a convolution or fused attention.
bool is_product(std::string_view op);

/// Two FLOPs for each multiply-add, as `torch.utils.flop_counter` counts them: padding and masked
/// scores count, and a bias does not. Nothing for an op that is no product.
std::vector<Term> product_flops(const Primitive& call);

/// An estimate of all other arithmetic: one FLOP for each result of a pointwise op, one for each
/// term of a reduction, and five for each element of a softmax or a norm.
std::vector<Term> other_flops(const Primitive& call);

/// What a formula may fairly give for a function that makes these calls.
struct FlopRange {
  double products = 0;  ///< The sum of `product_flops`.
  double least = 0;     ///< Without padding, masked scores, and the first addition of each sum.
  double most = 0;      ///< With a generous count of all other arithmetic.
};

FlopRange flop_range(const std::vector<Primitive>& calls);

}  // namespace poolcheck::ops
