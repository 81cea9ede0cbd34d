#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spec/expr/syntax.hpp"
#include "spec/model.hpp"
#include "spec/source.hpp"

/// What binding needs of an op, parsed and resolved once. Nothing here knows of YAML.
namespace poolcheck::spec {

struct Binding;

struct Expression {
  Text text;
  expr::Node root;
  Location location;
  bool generated = false;  ///< The file does not spell `text`, so its parts have no places.
  /// A rule that only defines a name, such as a `let`. It may stay undecided, or fail to evaluate,
  /// as long as nothing needs the name.
  bool is_definition = false;
  std::optional<std::size_t> shape_of;  ///< The tensor whose `shape` the rule was written for.

  [[nodiscard]] Location locate(const Source& source, expr::Span span) const {
    return generated ? location : source.locate(text, span);
  }
  [[nodiscard]] std::string part(expr::Span span) const {
    return text.value.substr(span.begin, span.end - span.begin);
  }
};

/// One alternative of a tensor's `dtype`.
struct DtypeChoice {
  enum class Kind : std::uint8_t { named, same_as, promoted };
  Kind kind = Kind::named;
  Dtype dtype = Dtype::float32;
  std::size_t tensor = 0;  ///< The one that the other kinds follow.
};

struct DeclaredShape {
  std::string text;
  Location location;
  std::vector<Expression> sizes;
  bool any_leading = false;  ///< It starts with `...`.
  std::optional<std::size_t> same_as;
};

/// What an input may hold: a ValueDomain whose bounds are still expressions.
struct ValueForm {
  Location location;
  ValueDomain domain;
  std::optional<Expression> low;
  std::optional<Expression> high;
  std::optional<Expression> size;
  std::optional<Expression> sentinel;
  /// Calls whose slots index parametric::generators() and parametric::requirements().
  std::optional<Expression> generator;
  std::vector<Expression> requirements;
};

struct TensorForm {
  std::string name;
  std::vector<DtypeChoice> dtype;
  Location dtype_location;
  std::optional<DeclaredShape> shape;
  bool channels_last = false;
  bool shapeless = false;             ///< An output that no shape or rule mentions.
  std::optional<Expression> present;  ///< The tensor exists exactly when this holds.
  std::optional<ValueForm> values;
  // Only the parametric dialect has these.
  std::string shape_text;
  std::optional<Expression> computed_dtype;  ///< `dtype` lists all that it can give.
  std::optional<Expression> written;         ///< A mutated input is written only if this holds.
  std::optional<std::size_t> alias;          ///< The input that this output is, if that is written.
  bool determined = false;                   ///< Other inputs fix its values.
};

/// A row of `dtype_combos`: tensors and their dtypes.
using Combo = std::vector<std::pair<std::size_t, Dtype>>;

/// What a workload gives, beside its params.
struct Row {
  /// An input's `_strides`, `_offset` and `_dtype`.
  struct Storage {
    std::optional<Shape> strides;
    std::int64_t offset = 0;
    std::optional<Dtype> dtype;
  };
  std::vector<std::optional<Shape>> shapes;  ///< For each tensor.
  std::vector<Storage> storage;              ///< For each input.
  std::vector<std::pair<int, expr::Value>> symbols;
  std::vector<std::size_t> passed;  ///< Optional inputs that are present without a given shape.
  /// For each of the workload's dtypes, the dtypes of tensors. Empty in the classic dialect.
  std::vector<Combo> dtype_cases;
  std::vector<std::string> own_keys;  ///< A family's keys, which mean nothing to poolcheck.
  /// Of each value, by the name of its tensor or param; of each dtype, by its name.
  std::vector<std::pair<std::string, Location>> places;
  bool stray_keys = false;  ///< It has keys that were reported as having no effect.
  bool malformed = false;
};

/// Throws expr::Fault.
using CostFunction = std::function<Prediction(const OpSpec&, const Binding&)>;

struct Roofline {
  struct Var {
    std::string name;
    Expression value;
    int slot = -1;
  };
  std::vector<Var> vars;
  Expression flops;
  std::optional<Expression> bytes;  ///< Without it, the tensors give the bytes.
  CostFunction function;            ///< If set, it replaces the formulas.
};

struct Program {
  /// Of the slots that expressions read: the tensors, the params, then symbols and vars.
  std::vector<std::string> names;
  int first_symbol = 0;
  int end_of_symbols = 0;
  int end_of_indices = 0;  ///< The symbols before this one are those of `forall`.
  /// The slot of each DType index, and the tensor that has that dtype.
  std::vector<std::pair<int, std::size_t>> dtype_indices;
  int leading_slot = 0;  ///< What `...` stands for.
  int elem_bytes_slot = 0;

  std::vector<TensorForm> tensors;  ///< The inputs, then the outputs.
  std::vector<Combo> combos;
  Location combos_location;
  std::size_t carrier = 0;  ///< The tensor that a workload's dtype belongs to.
  std::vector<Expression> rules;
  bool faulty_rules = false;  ///< Some were too faulty to keep, so no call is accepted.
  std::vector<Row> rows;
  bool faulty_workloads = false;  ///< They are not a list.
  std::optional<Roofline> roofline;
  std::string unknown_func;  ///< Why there is no roofline, unless it was faulty.
  std::vector<Expression> deliberate;
  std::vector<std::optional<Expression>> waivers;  ///< The `when` of each item of `check.waive`.

  int add_slot(std::string name) {
    names.push_back(std::move(name));
    return static_cast<int>(names.size()) - 1;
  }
  /// The first slot of that name in [begin, end).
  [[nodiscard]] std::optional<int> slot(std::string_view name, int begin, int end) const {
    for (int i = begin; i < end; ++i) {
      if (names[i] == name) return i;
    }
    return std::nullopt;
  }
  [[nodiscard]] int first_param() const { return static_cast<int>(tensors.size()); }
  [[nodiscard]] std::optional<int> tensor_slot(std::string_view name) const {
    return slot(name, 0, first_param());
  }
  [[nodiscard]] std::optional<int> param_slot(std::string_view name) const {
    return slot(name, first_param(), first_symbol);
  }
  [[nodiscard]] std::optional<int> symbol_slot(std::string_view name) const {
    return slot(name, first_symbol, end_of_symbols);
  }
};

/// An input or an output, by its index in Program::tensors.
template <class Op>
auto& tensor_at(Op& op, std::size_t index) {
  return index < op.inputs.size() ? op.inputs[index] : op.outputs[index - op.inputs.size()];
}

/// As parse_param_type, where each of `records` names a further type, whose values are mappings.
ParamType parse_param_type(std::string_view text, const std::vector<std::string>& records);

/// The message for a value that a param's type does not admit.
std::string wrong_type(const ParamSpec& param, const Literal& value);

}  // namespace poolcheck::spec
