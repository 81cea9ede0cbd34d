#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "spec/expr/value.hpp"

namespace poolcheck::spec::expr {

/// Byte offsets into an expression's text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A fault in parsing or evaluating, at its place in the text.
class Error : public std::runtime_error {
 public:
  Error(const std::string& message, Span where, std::string remedy = {}, bool limit = false)
      : std::runtime_error(message), span(where), fix(std::move(remedy)), past_limit(limit) {}
  Span span;
  std::string fix;
  bool past_limit;
};

enum class Kind : std::uint8_t {
  constant,
  name,         ///< `text`; `slot` once resolved.
  local,        ///< A comprehension's variable; `slot` counts from the outermost.
  unary,        ///< `text` is the operator, here and in `binary`.
  binary,       ///< Left, right.
  logical_and,  ///< Two or more operands, as in `logical_or`.
  logical_or,
  compare,        ///< Operands, with `relations` between them.
  conditional,    ///< In the order written: value, condition, other value.
  attribute,      ///< `text` of the one child. A method's name ends in "()".
  call,           ///< `text` is the function; `slot` once resolved.
  index,          ///< Sequence, index.
  slice,          ///< Sequence, start, stop, step.
  display,        ///< Items of a `collection`.
  comprehension,  ///< Element, then clauses; builds a `collection`.
  for_clause,     ///< `text` runs over the one child.
  if_clause,
  ellipsis,  ///< `...`, which only a tensor's `shape` may hold.
};

enum class Relation : std::uint8_t { eq, ne, lt, le, gt, ge, is, is_not, in, not_in };

struct Node {
  Kind kind = Kind::constant;
  Span span;  ///< With its parentheses.
  std::string text;
  std::vector<Node> children;
  Value constant;
  std::vector<Relation> relations;
  Type collection = Type::tuple;
  int slot = -1;
  int depth = 1;
  bool parenthesised = false;

  /// A lone `a == b`.
  [[nodiscard]] bool is_equation() const {
    return kind == Kind::compare && relations.size() == 1 && relations[0] == Relation::eq;
  }
  /// `name.shape`.
  [[nodiscard]] bool is_shape_of_name() const {
    return kind == Kind::attribute && text == "shape" && children[0].kind == Kind::name;
  }
};

/// The parametric dialect adds dotted function names, `*items` in a list and `name=value` in a
/// call. The last two parse as unary operators, which its reader removes.
enum class Syntax : std::uint8_t { classic, parametric };

/// Bounds every recursion over a tree.
constexpr int kMaxDepth = 200;
constexpr std::size_t kMaxLength = 16384;

/// Parses a Python expression and tells comprehension variables from other names. Throws Error.
Node parse(std::string_view text, Syntax syntax = Syntax::classic);

/// Turns `Family[a]` into the call of "Family[]", as which the parametric `Family[a, b]` parses.
Node as_application(Node index);

/// Calls `visit(node)` on the node and all below it, parents first.
template <class NodeType, class Visit>
void walk(NodeType& node, const Visit& visit) {
  visit(node);
  for (auto& child : node.children) walk(child, visit);
}

}  // namespace poolcheck::spec::expr
