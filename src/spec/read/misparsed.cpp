#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;

struct Misreading {
  expr::Span span;
  std::string message;
  std::string fix;
};
using Found = std::optional<Misreading>;

/// Whether the node is plainly a size, a string or a collection, and so not a condition.
bool is_value(const Node& node) {
  if (node.kind == Kind::constant) return node.constant.type() != expr::Type::boolean;
  if (node.kind == Kind::unary) return node.text != "not";
  if (node.kind == Kind::binary) return node.text != "&" && node.text != "|" && node.text != "^";
  // Any other attribute is a record's field, which may be a flag.
  if (node.kind == Kind::attribute)
    return node.text == "shape" || node.text == "ndim" || node.text == "dtype" ||
           node.text.ends_with("()");
  return node.kind == Kind::display || node.kind == Kind::comprehension || node.kind == Kind::slice;
}

bool is_condition(const Reader& reader, const Node& node) {
  const OpSpec& op = reader.op;
  constexpr auto kPredicates = std::to_array<std::string_view>(
      {"isinstance", "all", "any", "bool", "is_broadcastable_to", "dim_range_validity",
       "dim_uniqueness", "present", "valid_axes", "unique_axes", "representable"});
  if (node.kind == Kind::conditional)
    return is_condition(reader, node.children[0]) && is_condition(reader, node.children[2]);
  if (node.kind == Kind::call) return std::ranges::count(kPredicates, node.text) > 0;
  if (node.kind != Kind::name) return !is_value(node) && node.kind != Kind::index;
  const Program& program = reader.program;
  const bool is_let = op.dialect == Dialect::parametric &&
                      program.slot(node.text, program.end_of_indices, program.end_of_symbols);
  if (is_let) return true;
  const auto param = std::ranges::find(op.params, node.text, &ParamSpec::name);
  return param != op.params.end() && param->type.admits({true});
}

/// `a == b if c else d`
Found conditional_swallows(const Reader& reader, const Expression& rule, const Node& node) {
  if (node.kind != Kind::conditional) return std::nullopt;
  const Node& first = node.children[0];
  if (first.kind != Kind::compare || first.parenthesised || is_condition(reader, node.children[2]))
    return std::nullopt;
  const expr::Span right{first.children.back().span.begin, node.children[2].span.end};
  return Misreading{
      first.span,
      fmt::format(
          "this parses as '({}) if {} else ...', so it checks nothing when the condition is false",
          rule.part(first.span), rule.part(node.children[1].span)),
      fmt::format("add parentheses: {}({})", rule.part({first.span.begin, right.begin}),
                  rule.part(right))};
}

/// `a == 1 or 2`
Found constant_alternative(const Expression& rule, const Node& node) {
  if (node.kind != Kind::logical_or) return std::nullopt;
  const auto found = std::ranges::find_if(node.children, [](const Node& child) {
    return child.kind == Kind::constant && is_value(child);
  });
  if (found == node.children.end()) return std::nullopt;
  return Misreading{found->span,
                    fmt::format("{} is a condition of its own here, compared with nothing",
                                rule.part(found->span)),
                    "write 'x in (a, b)', or repeat the comparison"};
}

/// `a > 0 & b > 0`
Found bitwise_between_comparisons(const Expression& rule, const Node& node) {
  if (node.kind != Kind::compare) return std::nullopt;
  for (std::size_t i = 1; i + 1 < node.children.size(); ++i) {
    const Node& middle = node.children[i];
    if (middle.kind == Kind::binary && !middle.parenthesised &&
        (middle.text == "&" || middle.text == "|")) {
      return Misreading{
          middle.span,
          fmt::format("'{}' binds tighter than a comparison, so this computes {} first",
                      middle.text, rule.part(middle.span)),
          middle.text == "&" ? "write 'and'" : "write 'or'"};
    }
  }
  return std::nullopt;
}

/// `x.shape == [N, C]` and `x.shape == (N)`
Found shape_against_other_type(const Expression& rule, const Node& node) {
  if (!node.is_equation() || !node.children[0].is_shape_of_name()) return std::nullopt;
  const Node& right = node.children[1];
  const bool list = right.kind == Kind::display && right.collection == expr::Type::list;
  const bool lone =
      right.parenthesised && (right.kind == Kind::constant || right.kind == Kind::index);
  if (!list && !lone) return std::nullopt;
  return Misreading{
      right.span,
      fmt::format("a shape is a tuple, so it never equals {}", list ? "a list" : "a number"),
      fmt::format("write ({}{})", rule.part({right.span.begin + 1, right.span.end - 1}),
                  lone || right.children.size() == 1 ? "," : "")};
}

/// `mode in ('floor')`
Found one_item_without_comma(const Expression& rule, const Node& node) {
  if (node.kind != Kind::compare || node.relations.back() < expr::Relation::in) return std::nullopt;
  const Node& right = node.children.back();
  if (right.kind != Kind::constant || !right.parenthesised) return std::nullopt;
  return Misreading{right.span, "parentheses without a comma do not make a tuple",
                    fmt::format("write {},)", rule.part({right.span.begin, right.span.end - 1}))};
}

/// `x.shape == x.shape`. A bare name is spared, since `p == p` refuses NaN.
Found same_on_both_sides(const Expression& rule, const Node& node) {
  if (node.kind != Kind::compare || node.children[0].kind == Kind::name ||
      rule.part(node.children[0].span) != rule.part(node.children[1].span))
    return std::nullopt;
  return Misreading{node.children[1].span, "this compares a value with itself", "change one side"};
}

/// `a > 0, b > 0` and `(d > 0 for d in x.shape)`
Found not_a_condition(const Expression&, const Node& node) {
  if (node.kind == Kind::display || node.kind == Kind::comprehension) {
    return Misreading{
        node.span, "this is a collection, which is true whatever its items are",
        node.kind == Kind::display ? "join the conditions with 'and'" : "wrap it in all(...)"};
  }
  return std::nullopt;
}

/// The parts of a condition that are conditions themselves.
std::vector<const Node*> inner_conditions(const Node& node) {
  const std::vector<Node>& parts = node.children;
  const bool quantifies = node.kind == Kind::call && (node.text == "all" || node.text == "any") &&
                          parts.size() == 1 && parts[0].kind == Kind::comprehension;
  if (quantifies) return {&parts.front().children.front()};
  std::vector<const Node*> inner;
  if (node.kind == Kind::logical_and || node.kind == Kind::logical_or ||
      node.kind == Kind::conditional) {
    for (const Node& part : parts) inner.push_back(&part);
  }
  return inner;
}

Found misreading(const Reader& reader, const Expression& rule, const Node& node) {
  if (Found found = conditional_swallows(reader, rule, node)) return found;
  for (const auto find :
       {constant_alternative, bitwise_between_comparisons, shape_against_other_type,
        one_item_without_comma, same_on_both_sides, not_a_condition}) {
    if (Found found = find(rule, node)) return found;
  }
  for (const Node* inner : inner_conditions(node)) {
    if (Found found = misreading(reader, rule, *inner)) return found;
  }
  return std::nullopt;
}

}  // namespace

bool is_misparsed(Reader& reader, const Expression& rule) {
  Found found = misreading(reader, rule, rule.root);
  if (!found && is_value(rule.root)) {
    found = {rule.root.span, "this rule is a value, not a condition",
             "compare it with something, as in 'N % 2 == 0'"};
  }
  if (found)
    reader.report("misparsed-rule", rule.locate(reader.source, found->span), found->message,
                  found->fix);
  return found.has_value();
}

}  // namespace poolcheck::spec
