#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::author {

/// What an op's schema and some trial calls show of it.
struct Sketch {
  struct Input {
    std::string name;
    std::optional<Dtype> dtype;  ///< Set for a mask or an index; the others share the op's dtype.
    bool optional = false;
  };
  struct Parameter {
    std::string name;
    std::string type;  ///< As a spec writes it.
    std::optional<Literal> default_value;
    bool kw_only = false;
  };
  /// A call that LibTorch took.
  struct Probe {
    std::vector<Shape> inputs;
    std::vector<Param> params;  ///< Those that it sets.
    std::vector<TensorDesc> outputs;
  };

  std::string schema;
  std::vector<Input> inputs;
  std::vector<Parameter> params;
  bool pointwise = false;
  /// Ties the shape of a later input, {1}, to that of the first, {0}.
  std::string_view tie;
  std::vector<Dtype> dtypes;  ///< The trials were made in the last.
  std::array<Probe, 2> trials;

  [[nodiscard]] bool has_param(std::string_view name) const;
};

/// Throws UsageError if LibTorch has no such op, or takes none of the calls tried.
Sketch sketch_of(const std::string& ref_api);

}  // namespace poolcheck::author
