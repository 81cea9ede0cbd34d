#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "spec/parametric/reader.hpp"
#include "spec/read/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;

bool has_word(std::string_view text, std::string_view word) {
  const auto is_word_part = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '_');
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    if (!is_word_part(at - 1) && !is_word_part(at + word.size())) return true;
  }
  return false;
}

/// Whether the node computes with its operands, which a tensor without data cannot serve.
bool needs_values(const Node& node) {
  if (node.kind == Kind::compare) return std::ranges::max(node.relations) < expr::Relation::is;
  if (node.kind == Kind::call)
    return node.text == "len" || node.text == "product" || node.text == "broadcast_shapes";
  return node.kind == Kind::binary || node.kind == Kind::unary || node.kind == Kind::index ||
         node.kind == Kind::slice;
}

using Misuse = std::optional<expr::Error>;

/// `len(x)`
Misuse tensor_as_value(const Reader& reader, const Expression& expression, const Node& node) {
  const auto tensor = std::ranges::find_if(node.children, [&](const Node& operand) {
    return operand.kind == Kind::name && operand.slot >= 0 &&
           operand.slot < reader.program.first_param();
  });
  if (tensor == node.children.end() || !needs_values(node)) return std::nullopt;
  // `bias == None` is poor style, but it works.
  if (node.kind == Kind::compare && expression.part(node.children.back().span) == "None")
    return std::nullopt;
  return expr::Error(
      fmt::format("'{}' is a tensor, whose values an expression cannot see", tensor->text),
      tensor->span, fmt::format("write {0}.shape, {0}.ndim or '{0} is None'", tensor->text));
}

/// `kernel_size.shape`
Misuse param_as_tensor(const Reader& reader, const Expression&, const Node& node) {
  if (node.kind != Kind::attribute || node.slot < 0 || node.children[0].kind != Kind::name)
    return std::nullopt;
  const int index = node.children[0].slot - reader.program.first_param();
  if (index < 0 || index >= std::ssize(reader.op.params)) return std::nullopt;
  const ParamSpec& param = reader.op.params[index];
  if (has_word(param.type.text, "tensor") || has_word(param.type.text, "Tensor"))
    return std::nullopt;
  return expr::Error(fmt::format("'{}' is a param, so it has no .{}", param.name, node.text),
                     node.span, "use its value, or len() of it");
}

/// `x.dtype != 'fp16'`
Misuse unknown_dtype(const Reader& reader, const Expression&, const Node& node) {
  const auto is_dtype = [&](const Node& side) {
    const auto& indices = reader.program.dtype_indices;
    if (side.kind == Kind::name)
      return std::ranges::count(indices, side.slot, &std::pair<int, std::size_t>::first) > 0;
    return side.kind == Kind::attribute && side.text == "dtype";
  };
  if (node.kind != Kind::compare || std::ranges::none_of(node.children, is_dtype))
    return std::nullopt;
  for (const Node& side : node.children) {
    for (const Node& item : side.kind == Kind::display ? side.children : std::span(&side, 1)) {
      if (item.constant.type() != expr::Type::string || parse_dtype(item.constant.as_string()))
        continue;
      return expr::Error(fmt::format("there is no dtype {}", repr(item.constant)), item.span,
                         dtype_fix(item.constant.as_string()));
    }
  }
  return std::nullopt;
}

}  // namespace

expr::Unresolved resolve_names(Reader& reader, Expression& expression, const expr::Lookup& lookup) {
  std::vector<expr::Error> misuses;
  if (reader.op.dialect == Dialect::parametric) misuses = parametric::lower(reader, expression);
  expr::Unresolved unresolved = misuses.empty()
                                    ? expr::resolve(expression.root, lookup, reader.syntax())
                                    : expr::Unresolved{.misuses = std::move(misuses)};
  expr::walk(expression.root, [&](const Node& node) {
    for (const auto find : {tensor_as_value, param_as_tensor, unknown_dtype}) {
      if (Misuse misuse = find(reader, expression, node)) unresolved.misuses.push_back(*misuse);
    }
  });
  for (const expr::Error& error : unresolved.misuses) {
    reader.report("invalid-form", expression.locate(reader.source, error.span), error.what(),
                  error.fix);
  }
  return unresolved;
}

bool mentions(const yaml::Node* node, std::string_view name) {
  if (!node) return false;
  const auto in_item = [&](const yaml::NodePtr& item) { return mentions(item.get(), name); };
  const auto in_entry = [&](const yaml::Entry& entry) {
    return has_word(entry.key.value, name) || in_item(entry.value);
  };
  return has_word(node->text.value, name) || std::ranges::any_of(node->items, in_item) ||
         std::ranges::any_of(node->entries, in_entry);
}

std::string unbound_fix(const std::string& name, const std::vector<std::string>& in_scope,
                        std::string otherwise) {
  if (name == "null") return "an expression spells null as None";
  if (name == "math" || name == "torch")
    return "call helpers by their bare name, and write a dtype as a string";
  std::vector<std::string> candidates = in_scope;
  candidates.insert(candidates.end(), {"True", "False", "None"});
  return did_you_mean(name, candidates, std::move(otherwise));
}

}  // namespace poolcheck::spec
