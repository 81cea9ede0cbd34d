#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spec/expr/evaluate.hpp"
#include "spec/expr/functions.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::expr {
namespace {

/// Sets the node's slot to its row of `table`.
template <class Row>
bool find_row(Node& node, std::span<const Row> table, std::string_view what, Span span,
              Unresolved& unresolved) {
  const auto found = std::ranges::find(table, node.text, &Row::name);
  if (found != table.end()) {
    node.slot = static_cast<int>(found - table.begin());
    return true;
  }
  std::vector<std::string> names;
  for (const Row& row : table) {
    if (!row.name.starts_with('_')) names.emplace_back(row.name);
  }
  unresolved.misuses.emplace_back(
      fmt::format("there is no {} '{}'", what, node.text), span,
      did_you_mean(node.text, names, fmt::format("use one of: {}", fmt::join(names, ", "))));
  return false;
}

void resolve_call(Node& node, Syntax syntax, Unresolved& unresolved) {
  const Span name{node.span.begin + (node.parenthesised ? 1 : 0),
                  node.span.begin + (node.parenthesised ? 1 : 0) + node.text.size()};
  const std::span<const Function> known =
      syntax == Syntax::classic ? general_functions() : functions();
  if (!find_row(node, known, "function", name, unresolved)) return;
  const Function& function = functions()[node.slot];
  const std::size_t given = node.children.size();
  if (given >= function.least_arguments && given <= function.most_arguments) return;
  const bool few = given < function.least_arguments;
  unresolved.misuses.emplace_back(
      fmt::format("too {} arguments for '{}'", few ? "few" : "many", node.text), node.span,
      few ? fmt::format("give it at least {}", function.least_arguments)
          : fmt::format("give it at most {}", function.most_arguments));
}

void resolve_below(Node& node, bool as_tensor, const Lookup& lookup, Syntax syntax,
                   Unresolved& unresolved) {
  if (node.kind == Kind::name) {
    if (const std::optional<int> slot = lookup(node, as_tensor)) {
      node.slot = *slot;
    } else if (const std::optional<Type> type = type_named(node.text)) {
      node.kind = Kind::constant;
      node.constant = Value(*type);
    } else {
      unresolved.names.push_back(&node);
    }
  } else if (node.kind == Kind::call) {
    resolve_call(node, syntax, unresolved);
  } else if (node.kind == Kind::ellipsis) {
    unresolved.misuses.emplace_back("'...' can only lead a tensor's shape", node.span,
                                    "slice the shape instead, as in 'x.shape[:-1]'");
  }
  const bool tests_identity = node.kind == Kind::compare && (node.relations[0] == Relation::is ||
                                                             node.relations[0] == Relation::is_not);
  const std::size_t unbound = unresolved.names.size();
  for (Node& child : node.children) {
    resolve_below(child, tests_identity || node.kind == Kind::attribute, lookup, syntax,
                  unresolved);
  }
  // In `torch.float16`, the name is the one fault.
  if (node.kind == Kind::attribute && unresolved.names.size() == unbound) {
    find_row(node, attributes(), "attribute", {node.children[0].span.end + 1, node.span.end},
             unresolved);
  }
}

}  // namespace

Unresolved resolve(Node& root, const Lookup& lookup, Syntax syntax) {
  Unresolved unresolved;
  resolve_below(root, false, lookup, syntax, unresolved);
  return unresolved;
}

}  // namespace poolcheck::spec::expr
