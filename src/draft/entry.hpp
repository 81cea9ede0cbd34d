#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/call.hpp"

namespace poolcheck::draft {

/// A line of YAML. If it is a guess, `guess` says what to look at.
struct Line {
  std::string text;
  std::string guess;
};
using Lines = std::vector<Line>;

/// A drafted op, section by section.
struct Entry {
  std::vector<std::string> notes;  ///< Comments at the top.
  std::string name;
  std::string ref_api = "none";
  Lines inputs;
  Lines outputs;
  Lines params;
  Lines rules;  ///< Bare expressions.
  Lines workloads;
  Lines vars;
  Line flops;  ///< A bare expression, as is `bytes`.
  Line bytes;
  Lines check;
  Lines values;      ///< Of `check.values`.
  Lines deliberate;  ///< Of `check.deliberate`.
};

std::string to_yaml(const Entry& entry);

/// A YAML string that holds any text.
std::string quote(std::string_view text);
std::string yaml_of(const Literal& value);
/// The dtypes' names with `separator` between them.
std::string dtype_list(const std::vector<Dtype>& dtypes, std::string_view separator);
/// `max_pool2d` gives `MaxPool2dFwdOp`.
std::string op_name(std::string_view words);

}  // namespace poolcheck::draft
