// The usual way to write the spec of an op whose shapes no trial call could show.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::ops {

struct Form {
  struct Input {
    std::string name;
    std::array<Shape, 2> examples;  ///< In a small and in a large workload.
    bool optional = false;
    std::optional<Dtype> dtype;  ///< Set for a mask or an index; the others share the op's dtype.
  };
  struct Parameter {
    std::string name;
    std::string type;  ///< As a spec writes it.
    std::optional<Literal> default_value;
    std::optional<std::array<Literal, 2>> examples;  ///< If the workloads set it.
    bool kw_only = false;
  };
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  std::vector<Input> inputs;
  std::vector<Parameter> params;
  Pairs definitions;  ///< Names and their expressions. Both the rules and the roofline have them.
  std::vector<std::string> conditions;
  std::string output_shape;
  /// It may use `<tensor>_count`, a tensor's elements. Empty if the form has no count.
  std::string flops;
  std::string flops_guess;  ///< Why it is only an estimate, if it is.
  std::string gathered;     ///< An input of which only the output's elements are read, if any.
  Pairs values;             ///< Inputs and their entries in `check.values`.
  Pairs left_out;           ///< Calls that the op takes and the form does not, and the reason.
};

/// For the dispatcher's name of a product, a convolution, pooling, attention, a norm, a
/// classification loss or a look-up. Nothing for another op.
std::optional<Form> usual_form(const std::string& name);

/// As `usual_form`, for pooling and convolutions alone.
std::optional<Form> window_form(const std::string& name);

}  // namespace poolcheck::ops
