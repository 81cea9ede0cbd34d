#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/call.hpp"
#include "base/diagnostic.hpp"
#include "spec/param_type.hpp"
#include "spec/settings.hpp"

namespace poolcheck::spec {

struct Program;
class Source;

enum class Status : std::uint8_t { spec_only, implemented };

struct TensorSpec {
  std::string name;
  Location location;
  std::vector<Dtype> dtypes;  ///< Every dtype that it may have, with `same_as` followed.
  bool optional = false;
  bool mutated = false;     ///< Some call writes this input; see Binding::written.
  bool write_only = false;  ///< It is written without being read.
  /// The symbol of each axis, where the spec declares the shape. "" is an axis with another
  /// expression, and "..." is any number of axes.
  std::vector<std::string> axes;
  std::optional<std::size_t> alias_of;  ///< The input that this output is, written in place.

  /// `axes` for a tensor of this rank: one item for each axis, "" where it has no symbol.
  [[nodiscard]] std::vector<std::string> axes_at(std::size_t rank) const;
};

struct ParamSpec {
  std::string name;
  Location location;
  std::optional<Literal> default_value;
  bool kw_only = false;
  ParamType type;
  std::vector<std::string> choices;  ///< The strings that the rules compare with it.
};

struct Workload {
  std::string label;
  Location location;
  std::vector<Dtype> dtypes;
  bool channels_last = false;
  std::vector<Param> params;  ///< Those that the row sets itself.
};

/// TileOPs has had two: one with `shape_rules` that define sizes, and one with `forall`.
enum class Dialect : std::uint8_t { classic, parametric };

struct OpSpec {
  std::string name;
  Location location;
  std::string ref_api;
  Location ref_api_location;
  Status status = Status::spec_only;
  Dialect dialect = Dialect::classic;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<ParamSpec> params;
  std::vector<Workload> workloads;
  CheckSettings check;
  Location status_location;
  Location workloads_location;
  Location rules_location;  ///< Of `shape_rules`, or of `signature` if there are none.
  Location flops_location;  ///< Of the `func`, where the roofline names one.
  Location bytes_location;
  /// The parsed shapes, rules and formulas. Null if the entry is too malformed to bind.
  std::shared_ptr<const Program> program;
  std::string fingerprint;  ///< Of the entry's content: comments, formatting and `status` aside.
  std::shared_ptr<const Source> source;
  std::vector<std::shared_ptr<const Source>> other_sources;  ///< Overlays and shared types.

  /// A finding about this op, with its source line. `code` (codes.hpp) gives the severity.
  [[nodiscard]] Diagnostic diagnostic(std::string_view code, const Location& where,
                                      std::string message, std::string fix) const;
};

/// The names of tensors, params or ops.
template <class Spec>
std::vector<std::string> declared_names(const std::vector<Spec>& specs) {
  std::vector<std::string> names;
  names.reserve(specs.size());
  for (const Spec& one : specs) names.push_back(one.name);
  return names;
}

struct SpecSet {
  std::vector<OpSpec> ops;
  std::vector<Diagnostic> diagnostics;  ///< Found while reading.

  [[nodiscard]] const OpSpec* find(std::string_view name) const;
};

}  // namespace poolcheck::spec
