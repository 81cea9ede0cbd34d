// What python/poolcheck/drafting reports of a user's file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.hpp"
#include "ops/primitives.hpp"

namespace poolcheck::draft {

using NamedSizes = std::map<std::string, std::int64_t>;

/// A reference with examples of its calls.
struct Problem {
  struct Input {
    /// An expression for each axis, over the examples' symbols, if the file names its sizes.
    std::optional<std::vector<std::string>> shape;
    std::string offsets;  ///< If the file says that it holds offsets: where they end.
    Shape range;          ///< The least and greatest value in an integer input's examples.
    Shape ends;           ///< Each example's last value, if they all rise from 0.
  };
  struct Example {
    Call call;
    NamedSizes symbols;
  };

  std::string name;
  std::string symbol;  ///< The reference's name in its file.
  std::vector<Input> inputs;
  std::vector<Example> examples;  ///< At least one. All have the same inputs, ranks and params.
  NamedSizes sizes;               ///< Those that the file can be read again with other values of.
  std::vector<std::string> rules;
  std::vector<std::string> outputs;       ///< Their names, if the file has any.
  std::vector<std::string> fixed_params;  ///< No kernel need take other values of these.
  /// What the user states of the kernel: rules over the inputs, and keys of `check` and of
  /// `check.values`, each with its value as YAML.
  std::vector<std::string> kernel_rules;
  std::map<std::string, std::string> check;
  std::map<std::string, std::string> values;
  std::string source;              ///< The reference's text, if it has no Python file of its own.
  std::string inputs_symbol;       ///< The function of `source` that prepares inputs, if any.
  std::vector<std::string> notes;  ///< For the head of the draft.
};

/// What the reference did with one call.
struct Trace {
  std::optional<std::string> refusal;
  std::vector<TensorDesc> outputs;   ///< One has a name only if it is that input, written in place.
  std::vector<std::size_t> written;  ///< Inputs.
  std::vector<ops::Primitive> steps;
};

struct TraceRequest {
  Call call;
  NamedSizes offsets;  ///< Inputs that hold offsets, with the last of each.
  bool real = false;   ///< Else it runs on meta tensors if it can, which check fewer shapes.
};

/// The user's file, as Python sees it. Both functions throw UsageError.
struct Source {
  /// Reads the file with some of its sizes changed. Later traces are of this problem.
  std::function<Problem(const NamedSizes&)> read;
  std::function<Trace(const TraceRequest&)> trace;
};

void from_json(const Json& json, Problem& problem);
void from_json(const Json& json, Trace& trace);
void to_json(Json& json, const TraceRequest& request);

}  // namespace poolcheck::draft
