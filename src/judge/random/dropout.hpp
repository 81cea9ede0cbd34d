#pragma once

#include <optional>
#include <vector>

#include "judge/expected.hpp"

namespace poolcheck::judge {

/// One call of dropout. No reference knows the kernel's mask, so its results are held to what is
/// true of every right mask.
struct Dropout {
  at::Tensor input;
  double p = 0;  ///< The chance that an element is dropped.
  std::vector<TensorDesc> results;
  std::size_t output = 0;
  std::optional<std::size_t> mask;  ///< The result that is not zero where an element is kept.
  Tensors with_other_seed;          ///< The results of the same call with another seed.

  [[nodiscard]] Verdict judge(const Tensors& actual) const;
};

}  // namespace poolcheck::judge
