#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "spec/parametric/reader.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::Kind;
using expr::Node;

bool is_keyword_argument(const Node& node) {
  return node.kind == Kind::unary && node.text.ends_with('=');
}

bool is_identity_test(const Node& node) {
  return node.kind == Kind::compare &&
         (node.relations[0] == expr::Relation::is || node.relations[0] == expr::Relation::is_not);
}

bool may_be_list(const ParamType& type) {
  using enum ParamType::Kind;
  return type.kind == tuple || type.kind == sequence ||
         (type.kind == any_of && std::ranges::any_of(type.items, may_be_list));
}

/// Puts `function(node)` in the node's place.
void wrap(Node& node, const char* function) {
  Node call{.kind = Kind::call, .span = node.span, .text = function};
  call.children.push_back(std::move(node));
  node = std::move(call);
}

/// Puts an expression in the node's place, with the node's place in the text.
void replace(Node& node, const std::string& text) {
  const expr::Span span = node.span;
  node = expr::parse(text);
  expr::walk(node, [&](Node& part) { part.span = span; });
}

class Lowering {
 public:
  explicit Lowering(const Reader& reader) : op_(reader.op), program_(reader.program) {}

  std::vector<expr::Error> errors;

  void lower(Node& node) {
    if (node.kind == Kind::name) return lower_name(node);
    if (node.kind == Kind::call && lower_query(node)) return;
    if (node.kind == Kind::call) place_keywords(node);
    const bool names_tensor = node.kind == Kind::attribute || is_identity_test(node);
    for (Node& child : node.children) {
      if (!names_tensor || child.kind != Kind::name) lower(child);
    }
    if (node.kind == Kind::attribute) {
      lower_attribute(node);
    } else if (node.kind == Kind::unary && node.text == "*") {
      errors.emplace_back("'*' can only splice a sequence into a tensor's shape", node.span,
                          "join tuples with '+'");
    } else if (node.kind == Kind::binary && node.text == "^") {
      errors.emplace_back("'^' is exclusive or, not a power", node.span, "write '**'");
    } else if (node.kind == Kind::logical_and || node.kind == Kind::logical_or) {
      // An operand that settles the result by itself spares the others' indices a value.
      std::ranges::stable_partition(node.children,
                                    [&](const Node& part) { return is_discriminant(part); });
    } else if (node.kind == Kind::compare || node.kind == Kind::binary) {
      // YAML has no tuples, so a list stands for one.
      for (Node& side : node.children) {
        const ParamSpec* param = side.kind == Kind::name ? find_param(side.text) : nullptr;
        if (param && may_be_list(param->type) && !names_tensor) wrap(side, "_as_tuple");
      }
    }
  }

 private:
  [[nodiscard]] const ParamSpec* find_param(const std::string& name) const {
    const auto found = std::ranges::find(op_.params, name, &ParamSpec::name);
    return found == op_.params.end() ? nullptr : &*found;
  }

  [[nodiscard]] const ParamSpec* scalar_of(const std::string& input) const {
    return program_.tensor_slot(input) ? find_param(scalar_name(input)) : nullptr;
  }

  [[nodiscard]] bool is_declared(const std::string& name) const {
    return program_.slot(name, 0, program_.end_of_symbols).has_value();
  }

  /// Whether the node is a condition on presence or on a param's choice, which cannot fail.
  [[nodiscard]] bool is_discriminant(const Node& node) const {
    if (node.kind == Kind::unary && node.text == "not") return is_discriminant(node.children[0]);
    if (node.kind == Kind::name) {
      const ParamSpec* param = find_param(node.text);
      return param && param->type.kind == ParamType::Kind::boolean;
    }
    if (node.kind != Kind::compare || node.children.size() != 2) return false;
    const bool orders =
        node.relations[0] >= expr::Relation::lt && node.relations[0] <= expr::Relation::ge;
    return !orders && node.children[0].kind == Kind::name &&
           node.children[1].kind == Kind::constant &&
           (is_identity_test(node) || find_param(node.children[0].text));
  }

  void lower_name(Node& node) const {
    if (scalar_of(node.text)) {
      node.text = scalar_name(node.text);
    } else if (!is_declared(node.text) && node.text == "inf") {
      node = {.span = node.span, .constant = expr::Value(std::numeric_limits<double>::infinity())};
    } else if (!is_declared(node.text) && parse_dtype(node.text)) {
      node = {.span = node.span, .constant = expr::Value(node.text)};
    }
  }

  /// Which member of its type an input holds.
  [[nodiscard]] std::string member_text(const std::string& input) const {
    const ParamSpec* scalar = scalar_of(input);
    if (!scalar) return fmt::format("'None' if {} is None else 'Tensor'", input);
    const bool number = std::ranges::count(scalar->type.items, "Number", &ParamType::text) > 0;
    const bool integer = std::ranges::count(scalar->type.items, "int", &ParamType::text) > 0;
    return fmt::format(
        "'Tensor' if {0} is not None else 'None' if {1} is None else "
        "'bool' if isinstance({1}, bool) else '{2}' if isinstance({1}, int) else '{3}'",
        input, scalar->name,
        number    ? "Number"
        : integer ? "int"
                  : "float",
        number ? "Number" : "float");
  }

  /// False unless the call is `present`, `member` or `bytes`.
  bool lower_query(Node& call) {
    if (call.text != "present" && call.text != "member" && call.text != "bytes") return false;
    if (call.children.size() != 1 || call.children[0].kind != Kind::name) {
      errors.emplace_back(fmt::format("'{}' takes one name", call.text), call.span,
                          fmt::format("write {}(x)", call.text));
      replace(call, "None");
      return true;
    }
    const Node subject = call.children[0];
    const std::string& name = subject.text;
    if (!is_declared(name)) {
      // No call of poolcheck's passes an `out` buffer. Any other name is reported as unknown.
      if (name == "out") {
        replace(call, call.text == "bytes" ? "0" : "False");
      } else {
        call = subject;
      }
    } else if (call.text == "bytes") {
      replace(call, fmt::format("0 if {0} is None else {0}.numel() * {0}.element_size()", name));
    } else if (call.text == "member") {
      replace(call, member_text(name));
    } else if (scalar_of(name)) {
      replace(call, fmt::format("{} is not None or {} is not None", name, scalar_name(name)));
    } else {
      replace(call, name + " is not None");
    }
    return true;
  }

  void place_keywords(Node& call) {
    const bool extreme = call.text == "max" || call.text == "min";
    for (Node& argument : call.children) {
      if (!is_keyword_argument(argument)) continue;
      const bool known = extreme ? argument.text == "default=" && call.children.size() == 2
                                 : argument.text == "fallback=" && call.text == "per_axis";
      if (!known || &argument != &call.children.back()) {
        errors.emplace_back(fmt::format("'{}' does not take '{}' here", call.text, argument.text),
                            argument.span, "pass the arguments by position");
      }
      argument = Node(argument.children[0]);
    }
    if (extreme && call.children.size() == 2) call.text = fmt::format("_{}_or", call.text);
  }

  void lower_attribute(Node& node) const {
    const Node& owner = node.children[0];
    if (owner.kind == Kind::name && !find_param(owner.text)) return;
    if (node.text == "value") {
      node = Node(owner);
      return;
    }
    node.kind = Kind::call;
    node.children.push_back({.span = node.span, .constant = expr::Value(node.text)});
    node.text = "_field";
  }

  const OpSpec& op_;
  const Program& program_;
};

}  // namespace

std::vector<expr::Error> lower(const Reader& reader, Expression& expression) {
  Lowering lowering(reader);
  try {
    lowering.lower(expression.root);
  } catch (const expr::Error& error) {
    lowering.errors.emplace_back(error.what(), expression.root.span, error.fix);
  }
  return std::move(lowering.errors);
}

std::string substituted(const Expression& expression, const Node& part,
                        const std::map<std::string, std::string>& values) {
  std::map<std::size_t, const Node*> names;
  expr::walk(part, [&](const Node& node) {
    if (node.kind == Kind::name && values.contains(node.text))
      names.emplace(node.span.begin, &node);
  });
  std::string text;
  std::size_t copied = part.span.begin;
  for (const auto& [begin, name] : names) {
    if (text.size() > expr::kMaxLength) return text;
    text += fmt::format("{}({})", expression.part({copied, begin}), values.at(name->text));
    copied = name->span.end;
  }
  return text + expression.part({copied, part.span.end});
}

}  // namespace poolcheck::spec::parametric
