#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spec/read/reader.hpp"

/// Reads TileOPs' parametric dialect into the Program that the classic dialect has: each `let`,
/// type family and spliced shape becomes rules.
namespace poolcheck::spec::parametric {

/// An algebraic data type of an `adts` file.
struct Adt {
  yaml::NodePtr definition;
  std::shared_ptr<const Source> source;
};
using Adts = std::map<std::string, Adt>;

/// The kinds of `forall`.
enum class IndexKind : std::uint8_t { dim, shape, sequence, dtype };

struct Index {
  IndexKind kind = IndexKind::dim;
  Location location;
  int slot = 0;
  std::vector<Dtype> dtypes;
  std::optional<std::size_t> owner;  ///< The tensor that gives a DType index its value.
};

/// What the parts of one entry share while it is read.
struct Signature {
  Reader& reader;
  const Adts& adts;
  std::map<std::string, Index> indices;
  std::vector<Fields> tensors;  ///< As Program::tensors.
  const yaml::Node* families = nullptr;
  std::map<std::string, Literal> scalar_defaults;  ///< Of inputs that may be scalars.
  expr::Budget budget;                             ///< For the lists that all the rows compute.

  [[nodiscard]] const Index* index(const std::string& name) const;
  /// Parses, resolves and appends a rule that stands for what the file says at `where`. Null if it
  /// is faulty.
  Expression* add_rule(std::string text, const Location& where);
  /// "x is None or " for an optional tensor, else "".
  [[nodiscard]] std::string guard(std::size_t tensor) const;
};

/// Whether the entry shows that it is of this dialect. With `among_others`, its file has such
/// entries, and it must show that it is not.
bool is_parametric(const yaml::Node& entry, bool among_others);

void read_entry(Reader& reader, const yaml::Node& entry, const Adts& adts);

/// The param that holds the value of an input that is passed as a number.
inline std::string scalar_name(const std::string& input) { return input + "_scalar"; }

/// Rewrites `present`, `member`, `bytes`, `.value`, fields and keyword arguments as expressions
/// that the evaluator knows. Gives what it cannot rewrite.
std::vector<expr::Error> lower(const Reader& reader, Expression& expression);

/// The expression's text with each name in `values` replaced by its value, in parentheses.
std::string substituted(const Expression& expression, const expr::Node& part,
                        const std::map<std::string, std::string>& values);

// The parts of an entry, in the order in which they must be read.

/// Gives every name its slot, and reads the params and the kinds. False if any is faulty.
bool declare_names(Signature& signature, const Fields& fields);
/// Adds the rules that a param's algebraic data type implies.
void read_record_params(Signature& signature);
bool read_dtypes(Signature& signature, const yaml::Node* combos);
void read_shape(Signature& signature, std::size_t tensor);
/// Reads `values` and `requires`.
void read_contents(Signature& signature, std::size_t input);
void read_rows(Signature& signature, const yaml::Node* rows);

}  // namespace poolcheck::spec::parametric
