#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ops/forms.hpp"

namespace poolcheck::author {

/// What LibTorch made of a form's two examples.
struct Trials {
  std::vector<Dtype> dtypes;  ///< Those that it takes. The outputs are for the last.
  std::array<std::vector<TensorDesc>, 2> outputs;
  bool pointwise = false;
};

/// Nothing if LibTorch refuses an example in every dtype. The large one is tried if `both`.
std::optional<Trials> try_examples(const std::string& ref_api, const ops::Form& form,
                                   std::size_t output_count, bool both);

}  // namespace poolcheck::author
