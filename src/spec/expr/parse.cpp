#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "spec/expr/syntax.hpp"
#include "spec/expr/tokens.hpp"

namespace poolcheck::spec::expr {
namespace {

struct Operator {
  std::string_view text;
  int precedence;
};
constexpr auto kBinary = std::to_array<Operator>({{"|", 1},
                                                  {"^", 2},
                                                  {"&", 3},
                                                  {"<<", 4},
                                                  {">>", 4},
                                                  {"+", 5},
                                                  {"-", 5},
                                                  {"*", 6},
                                                  {"/", 6},
                                                  {"//", 6},
                                                  {"%", 6}});

// In the order of Relation.
constexpr auto kOrderings = std::to_array<std::string_view>({"==", "!=", "<", "<=", ">", ">="});
constexpr auto kKeywords = std::to_array<std::string_view>(
    {"and", "or", "not", "if", "else", "for", "in", "is", "lambda"});

[[noreturn]] void too_deep(Span span) {
  throw Error(fmt::format("the expression nests more than {} deep, which is the limit", kMaxDepth),
              span, "split it into named parts", true);
}

/// Recursive descent over Python's grammar, loosest binding first.
class Parser {
 public:
  Parser(std::string_view text, Syntax syntax)
      : tokens_(text), parametric_(syntax == Syntax::parametric) {}

  Node whole() {
    Node node = expression();
    if (tokens_.peek().text == ",") node = display(std::move(node), Type::tuple, "", 0);
    tokens_.expect_end();
    return node;
  }

 private:
  static void adopt(Node& parent, Node child) {
    parent.depth = std::max(parent.depth, child.depth + 1);
    if (parent.depth > kMaxDepth) too_deep(child.span);
    parent.children.push_back(std::move(child));
  }

  /// A node whose text starts with that of its first child.
  static Node starting_with(Kind kind, Node first, std::string_view text = {}) {
    Node node{.kind = kind, .span = first.span, .text = std::string(text)};
    node.children.reserve(2);
    adopt(node, std::move(first));
    return node;
  }

  /// Ends the node's text at the last token taken.
  Node closed(Node node) {
    node.span.end = tokens_.position();
    return node;
  }

  Node nested(Node (Parser::*rule)()) {
    if (++nesting_ > kMaxDepth) too_deep(tokens_.peek().span);
    Node node = (this->*rule)();
    --nesting_;
    return node;
  }

  Node expression() { return nested(&Parser::conditional); }

  Node conditional() {
    Node value = disjunction();
    if (!tokens_.accept("if")) return value;
    Node node = starting_with(Kind::conditional, std::move(value));
    adopt(node, disjunction());
    tokens_.expect("else");
    adopt(node, expression());
    return closed(std::move(node));
  }

  Node joined(std::string_view word, Kind kind, Node (Parser::*operand)()) {
    Node first = (this->*operand)();
    if (tokens_.peek().text != word) return first;
    Node node = starting_with(kind, std::move(first));
    while (tokens_.accept(word)) adopt(node, (this->*operand)());
    return closed(std::move(node));
  }
  Node disjunction() { return joined("or", Kind::logical_or, &Parser::conjunction); }
  Node conjunction() { return joined("and", Kind::logical_and, &Parser::inversion); }

  Node prefixed(Node (Parser::*operand)()) {
    const Token& mark = tokens_.take();
    Node node{.kind = Kind::unary, .span = mark.span, .text = std::string(mark.text)};
    adopt(node, nested(operand));
    return closed(std::move(node));
  }

  Node inversion() {
    return tokens_.peek().text == "not" ? prefixed(&Parser::inversion) : comparison();
  }

  std::optional<Relation> relation() {
    const auto* found = std::ranges::find(kOrderings, tokens_.peek().text);
    if (found != kOrderings.end()) {
      tokens_.take();
      return static_cast<Relation>(found - kOrderings.begin());
    }
    if (tokens_.accept("is")) return tokens_.accept("not") ? Relation::is_not : Relation::is;
    if (tokens_.accept("in")) return Relation::in;
    if (!tokens_.accept("not")) return std::nullopt;
    tokens_.expect("in");
    return Relation::not_in;
  }

  Node comparison() {
    Node first = arithmetic(1);
    std::optional<Relation> next = relation();
    if (!next) return first;
    Node node = starting_with(Kind::compare, std::move(first));
    for (; next; next = relation()) {
      node.relations.push_back(*next);
      adopt(node, arithmetic(1));
    }
    return closed(std::move(node));
  }

  Node arithmetic(int least_precedence) {
    Node left = factor();
    while (true) {
      const auto* found = std::ranges::find(kBinary, tokens_.peek().text, &Operator::text);
      if (found == kBinary.end() || found->precedence < least_precedence) return left;
      Node node = starting_with(Kind::binary, std::move(left), tokens_.take().text);
      adopt(node, arithmetic(found->precedence + 1));
      left = closed(std::move(node));
    }
  }

  Node factor() {
    const std::string_view next = tokens_.peek().text;
    if (next == "-" || next == "+" || next == "~") return prefixed(&Parser::factor);
    Node base = primary();
    if (!tokens_.accept("**")) return base;
    Node node = starting_with(Kind::binary, std::move(base), "**");
    adopt(node, nested(&Parser::factor));
    return closed(std::move(node));
  }

  Node primary() {
    Node node = atom();
    if (parametric_ && node.kind == Kind::name && tokens_.peek().text == "." &&
        tokens_.peek(2).text == "(" && tokens_.peek(3).text != ")") {
      tokens_.take();
      node.text.append(".").append(tokens_.expect_word("a function").text);
    }
    while (true) {
      if (tokens_.accept(".")) {
        node = attribute(std::move(node));
      } else if (tokens_.accept("[")) {
        node = subscript(std::move(node));
      } else if (node.kind == Kind::name && tokens_.accept("(")) {
        node = call(std::move(node));
      } else {
        return node;
      }
    }
  }

  Node attribute(Node owner) {
    const Token& name = tokens_.expect_word("an attribute");
    Node node = starting_with(Kind::attribute, std::move(owner), name.text);
    if (tokens_.accept("(")) {
      if (!tokens_.accept(")")) {
        throw Error(fmt::format("there is no method '{}' that takes arguments", name.text),
                    name.span, "index .shape for a size, and call helpers by their bare name");
      }
      node.text += "()";
    }
    return closed(std::move(node));
  }

  Node subscript(Node sequence) {
    Node node = starting_with(Kind::index, std::move(sequence));
    const auto bound = [&] {
      const Token& next = tokens_.peek();
      return next.text == ":" || next.text == "]" ? Node{.span = next.span} : expression();
    };
    if (tokens_.peek().text == "]") tokens_.unexpected("an index");
    adopt(node, bound());
    if (parametric_ && node.children[0].kind == Kind::name && tokens_.peek().text == ",") {
      while (tokens_.accept(",")) adopt(node, expression());
      node = as_application(std::move(node));
    } else if (tokens_.accept(":")) {
      node.kind = Kind::slice;
      adopt(node, bound());
      adopt(node, tokens_.accept(":") ? bound() : Node{});
    }
    tokens_.expect("]");
    return closed(std::move(node));
  }

  Node list_item(Type type) {
    const bool starred = parametric_ && type == Type::list && tokens_.peek().text == "*";
    return starred ? prefixed(&Parser::expression) : expression();
  }

  Node argument() {
    if (!parametric_ || tokens_.peek().kind != Token::Kind::word || tokens_.peek(1).text != "=")
      return expression();
    const Token& name = tokens_.take();
    Node node = prefixed(&Parser::expression);
    node.span.begin = name.span.begin;
    node.text.insert(0, name.text);
    return node;
  }

  Node call(Node node) {
    node.kind = Kind::call;
    while (tokens_.peek().text != ")") {
      Node next = argument();
      if (tokens_.peek().text == "for") next = comprehension(std::move(next), Type::generator);
      adopt(node, std::move(next));
      if (!tokens_.accept(",")) break;
    }
    tokens_.expect(")");
    return closed(std::move(node));
  }

  Node comprehension(Node element, Type type) {
    Node node = starting_with(Kind::comprehension, std::move(element));
    node.collection = type;
    while (tokens_.peek().text == "for" || tokens_.peek().text == "if") {
      const Token& keyword = tokens_.take();
      Node clause{.kind = keyword.text == "for" ? Kind::for_clause : Kind::if_clause,
                  .span = keyword.span};
      if (clause.kind == Kind::for_clause) {
        clause.text = tokens_.expect_word("a name").text;
        tokens_.expect("in");
      }
      adopt(clause, nested(&Parser::disjunction));
      adopt(node, closed(std::move(clause)));
      // Each clause is one more level of recursion for the evaluator.
      if (++node.depth > kMaxDepth) too_deep(keyword.span);
    }
    return closed(std::move(node));
  }

  Node display(Node first, Type type, std::string_view close, std::size_t begin) {
    Node node = starting_with(Kind::display, std::move(first));
    node.collection = type;
    node.span.begin = begin;
    while (tokens_.accept(",") && tokens_.peek().text != close) adopt(node, list_item(type));
    return closed(std::move(node));
  }

  Node bracketed(Type type, std::string_view close) {
    const Span open = tokens_.take().span;
    Node node{.kind = Kind::display, .collection = type};
    if (type == Type::set || tokens_.peek().text != close) {
      node = list_item(type);
      if (tokens_.peek().text == "for") {
        node = comprehension(std::move(node), type == Type::tuple ? Type::generator : type);
      } else if (type != Type::tuple || tokens_.peek().text == ",") {
        node = display(std::move(node), type, close, open.begin);
      } else {
        node.parenthesised = true;
      }
    }
    tokens_.expect(close);
    node.span.begin = open.begin;
    return closed(std::move(node));
  }

  Node atom() {
    const Token& token = tokens_.peek();
    if (token.text == "(") return bracketed(Type::tuple, ")");
    if (token.text == "[") return bracketed(Type::list, "]");
    if (token.text == "{") return bracketed(Type::set, "}");
    Node node{.span = token.span};
    if (token.kind == Token::Kind::number || token.kind == Token::Kind::string) {
      node.constant = value_of(token);
    } else if (token.text == "True" || token.text == "False") {
      node.constant = Value(token.text == "True");
    } else if (token.text == "...") {
      node.kind = Kind::ellipsis;
    } else if (token.kind != Token::Kind::word || std::ranges::count(kKeywords, token.text) > 0) {
      tokens_.unexpected("a value");
    } else if (token.text != "None") {
      node.kind = Kind::name;
      node.text = token.text;
    }
    tokens_.take();
    return node;
  }

  TokenReader tokens_;
  bool parametric_;
  int nesting_ = 0;
};

void mark_locals(Node& node, std::vector<std::string_view>& locals) {
  if (node.kind == Kind::name) {
    const auto found = std::find(locals.rbegin(), locals.rend(), node.text);
    if (found == locals.rend()) return;
    node.kind = Kind::local;
    node.slot = static_cast<int>(locals.rend() - found) - 1;
  } else if (node.kind == Kind::comprehension) {
    const std::size_t outer = locals.size();
    for (std::size_t i = 1; i < node.children.size(); ++i) {
      Node& clause = node.children[i];
      mark_locals(clause, locals);
      if (clause.kind == Kind::for_clause) locals.push_back(clause.text);
    }
    mark_locals(node.children[0], locals);
    locals.resize(outer);
  } else {
    for (Node& child : node.children) mark_locals(child, locals);
  }
}

}  // namespace

Node as_application(Node index) {
  index.kind = Kind::call;
  index.text = index.children[0].text + "[]";
  index.children.erase(index.children.begin());
  return index;
}

Node parse(std::string_view text, Syntax syntax) {
  Node root = Parser(text, syntax).whole();
  std::vector<std::string_view> locals;
  mark_locals(root, locals);
  return root;
}

}  // namespace poolcheck::spec::expr
