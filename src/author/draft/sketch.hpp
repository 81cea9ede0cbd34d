#pragma once

#include <string>
#include <vector>

#include "ops/forms.hpp"

namespace poolcheck::author {

/// An op's form, and what trial calls show of it.
struct Sketch {
  struct Output {
    std::optional<Dtype> dtype;  ///< Nothing if it is the op's own.
    std::string shape;           ///< An expression.
  };

  ops::Form form;
  std::vector<Dtype> dtypes;  ///< Those that LibTorch takes.
  std::vector<Output> outputs;
  std::string guess;  ///< Why the rules may be wrong, if the op has no usual form.
};

/// From the op's usual form, or else from its schema. Throws UsageError if LibTorch has no such op,
/// or takes none of the calls tried.
Sketch sketch_of(const std::string& ref_api);

}  // namespace poolcheck::author
