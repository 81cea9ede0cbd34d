// A shape is a list of sizes, a list with spliced sequences, or a type family's application. The
// last two become rules.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::parametric {
namespace {

using expr::Kind;
using expr::Node;
using Arguments = std::map<std::string, std::string>;

/// Bounds the cases of the families that one shape applies, and so a family that applies itself.
constexpr int kMaxCases = 128;

bool is_splice(const Node& item) { return item.kind == Kind::unary && item.text == "*"; }
bool is_list(const Node& node) {
  return node.kind == Kind::display && node.collection == expr::Type::list;
}

/// A family with one argument parses as a subscript.
void read_application(Node& root) {
  if (root.kind == Kind::index && root.children[0].kind == Kind::name)
    root = expr::as_application(std::move(root));
}

/// Writes the rules of one tensor's shape.
class ShapeWriter {
 public:
  ShapeWriter(Signature& signature, std::size_t tensor)
      : signature_(signature),
        reader_(signature.reader),
        tensor_(tensor),
        shape_(reader_.program.names[tensor] + ".shape") {}

  /// The rules hold unless one of the conditions in `guard` does.
  void write(Expression shape, const std::string& guard) {
    read_application(shape.root);
    if (is_list(shape.root)) return write_list(shape, guard);
    if (shape.root.kind == Kind::call && shape.root.text.ends_with("[]"))
      return write_family(shape, guard);
    reader_.report("invalid-value", shape.location,
                   "a shape must be a list of sizes, or a type family with its arguments",
                   fmt::format("write \"[{}]\"", shape.text.value));
  }

 private:
  void add(const std::string& rule, const Location& where, bool is_definition) {
    if (Expression* added = signature_.add_rule(rule, where)) {
      added->shape_of = tensor_;
      added->is_definition = is_definition;
    }
  }

  [[nodiscard]] bool is_index(const Node& node, IndexKind kind) const {
    const Index* index = node.kind == Kind::name ? signature_.index(node.text) : nullptr;
    return index && index->kind == kind;
  }
  [[nodiscard]] bool is_free_splice(const Node& item) const {
    return is_splice(item) && is_index(item.children[0], IndexKind::shape);
  }

  /// The number of axes that the items stand for.
  static std::string length(const Expression& shape, std::span<const Node> items) {
    std::string text = std::to_string(items.size() - std::ranges::count_if(items, is_splice));
    for (const Node& item : items) {
      if (is_splice(item)) text += fmt::format(" + len({})", shape.part(item.children[0].span));
    }
    return text;
  }

  /// Defines the indices in `size`, whose value is `wanted`, by undoing `+`, `-` and `*`.
  void invert(const Expression& shape, const Node& size, const std::string& wanted,
              const std::string& guard) {
    if (is_index(size, IndexKind::dim))
      add(fmt::format("{0}{1} == {2} and {1} >= 0", guard, size.text, wanted), shape.location,
          true);
    if (size.kind != Kind::binary || (size.text != "+" && size.text != "-" && size.text != "*"))
      return;
    for (const int side : {0, 1}) {
      const std::string other = shape.part(size.children[1 - side].span);
      std::string undone = fmt::format("({} {} ({}))", wanted,
                                       size.text == "*"   ? "//"
                                       : size.text == "+" ? "-"
                                                          : "+",
                                       other);
      if (size.text == "-" && side == 1) undone = fmt::format("(({}) - {})", other, wanted);
      invert(shape, size.children[side], undone, guard);
    }
  }

  /// Defines the indices of a shape with splices from the tensor's sizes.
  void write_definitions(const Expression& shape, const std::string& guard) {
    const std::span<const Node> items = shape.root.children;
    const auto is_free = [&](const Node& item) { return is_free_splice(item); };
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string before = length(shape, items.first(i));
      const std::string after = length(shape, items.subspan(i + 1));
      if (is_free(items[i])) {
        const std::string end = after == "0" ? "" : fmt::format("len({}) - ({})", shape_, after);
        add(fmt::format("{}{} == {}[{}:{}]", guard, items[i].children[0].text, shape_, before, end),
            shape.location, true);
      } else if (std::ranges::any_of(items.first(i), is_free)) {
        invert(shape, items[i], fmt::format("{}[-1 - ({})]", shape_, after), guard);
      } else {
        invert(shape, items[i], fmt::format("{}[{}]", shape_, before), guard);
      }
    }
  }

  void write_list(const Expression& shape, const std::string& guard) {
    const std::vector<Node>& items = shape.root.children;
    std::vector<std::string> parts;
    bool in_sizes = false;
    for (const Node& item : items) {
      if (is_splice(item)) {
        const std::string sequence = shape.part(item.children[0].span);
        parts.push_back(is_free_splice(item) ? sequence : fmt::format("tuple({})", sequence));
      } else {
        if (!in_sizes) parts.emplace_back("()");
        parts.back().insert(parts.back().size() - 1, shape.part(item.span) + ", ");
      }
      in_sizes = !is_splice(item);
    }
    if (parts.size() > 1 && tensor_ < reader_.op.inputs.size()) write_definitions(shape, guard);
    if (parts.empty()) parts.emplace_back("()");
    add(fmt::format("{}{} == {}", guard, shape_, fmt::join(parts, " + ")), shape.location, false);
  }

  /// The condition on which `subject` fits a case's `when`.
  std::string fits(const std::string& subject, const yaml::Node& when) {
    if (when.kind == yaml::Node::Kind::null) return subject + " is None";
    if (when.kind != yaml::Node::Kind::mapping) {
      const Literal value = reader_.literal(when).value_or(Literal{});
      if (value == Literal{std::string("_")}) return "True";
      if (const auto* flag = value.get<bool>()) return *flag ? subject : "not " + subject;
      return fmt::format("{} == {}", subject, to_string(value));
    }
    std::string condition = subject + " is not None";
    for (const auto& [constructor, fields] : when.entries) {
      condition += fmt::format(" and {}.kind == '{}'", subject, constructor.value);
      for (const auto& [field, value] : fields->entries)
        condition += " and " + fits(fmt::format("{}.{}", subject, field.value), *value);
    }
    return condition;
  }

  std::string condition_of(const std::vector<std::string>& subjects, const yaml::Node& when) {
    if (when.kind != yaml::Node::Kind::sequence) return fits(subjects[0], when);
    if (when.items.size() != subjects.size()) {
      reader_.report("invalid-value", reader_.at(when),
                     fmt::format("'when' has {} items, but 'match' has {}", when.items.size(),
                                 subjects.size()),
                     "give one value for each");
      return "False";
    }
    std::vector<std::string> parts;
    parts.reserve(subjects.size());
    for (std::size_t i = 0; i < subjects.size(); ++i)
      parts.push_back(fits(subjects[i], *when.items[i]));
    return fmt::format("{}", fmt::join(parts, " and "));
  }

  std::vector<std::string> subjects_of(const yaml::Node& match, const Arguments& arguments) {
    std::vector<const yaml::Node*> nodes;
    nodes.reserve(match.items.size());
    for (const yaml::NodePtr& item : match.items) nodes.push_back(item.get());
    if (nodes.empty()) nodes.push_back(&match);
    std::vector<std::string> subjects;
    for (const yaml::Node* node : nodes) {
      const std::optional<Expression> subject = reader_.expression(node, "'match'");
      if (!subject) return {};
      const Node& root = subject->root;
      for (const Node& part : root.kind == Kind::display ? root.children : std::span(&root, 1))
        subjects.push_back("(" + substituted(*subject, part, arguments) + ")");
    }
    return subjects;
  }

  /// The family's params, each with the text of its argument.
  std::optional<Arguments> arguments_of(const Expression& shape, const yaml::Node* declared) {
    const auto params = reader_.entries(declared, "a family's 'params'");
    if (params.size() != shape.root.children.size()) {
      reader_.report("invalid-form", shape.location,
                     fmt::format("{} takes {} arguments, not {}", shape.root.text, params.size(),
                                 shape.root.children.size()),
                     "give one for each of the family's 'params'");
      return std::nullopt;
    }
    Arguments arguments;
    for (std::size_t i = 0; i < params.size(); ++i)
      arguments[params[i].key.value] = shape.part(shape.root.children[i].span);
    return arguments;
  }

  const yaml::Entry* family_of(const Expression& shape) {
    const std::string name = shape.root.text.substr(0, shape.root.text.size() - 2);
    std::vector<std::string> names;
    for (const yaml::Entry& family : reader_.entries(signature_.families, "'types'")) {
      if (family.key.value == name) return &family;
      names.push_back(family.key.value);
    }
    reader_.report("unbound-name", shape.location,
                   fmt::format("there is no type family '{}'", name),
                   did_you_mean(name, names, "define it under 'types'"));
    return nullptr;
  }

  void write_family(const Expression& shape, const std::string& guard) {
    const int errors = reader_.errors();
    const yaml::Entry* family = family_of(shape);
    if (!family) return;
    const Fields fields = reader_.fields(family->value.get(), keys::kFamily,
                                         reader_.at(family->key), "a type family");
    if (reader_.errors() > errors) return;
    const std::optional<Arguments> arguments = arguments_of(shape, fields["params"]);
    const auto subjects =
        arguments ? subjects_of(*fields["match"], *arguments) : std::vector<std::string>();
    if (subjects.empty()) return;
    std::string earlier;
    for (const yaml::NodePtr& item : reader_.items(fields["cases"], "'cases'")) {
      if (++cases_ > kMaxCases) {
        return reader_.report(
            "limit-exceeded", shape.location,
            fmt::format("the shape has more than {} cases, which is the limit", kMaxCases),
            "see that no family applies itself");
      }
      const Fields one = reader_.fields(item.get(), keys::kFamilyCase, reader_.at(*item), "a case");
      const std::optional<Expression> body = reader_.expression(one["is"], "'is'");
      if (!body || !one.entry("when") || reader_.errors() > errors) return;
      const std::string condition = condition_of(subjects, *one.entry("when")->value);
      if (const auto applied =
              reader_.generated(substituted(*body, body->root, *arguments), body->location))
        write(*applied, fmt::format("{}{}not ({}) or ", guard, earlier, condition));
      if (reader_.errors() > errors) return;
      earlier += fmt::format("({}) or ", condition);
    }
    signature_.add_rule(guard + earlier + "False", shape.location);
  }

  Signature& signature_;
  Reader& reader_;
  std::size_t tensor_;
  std::string shape_;
  int cases_ = 0;
};

/// Reports the unknown names of a shape's sizes or arguments, at their places.
bool names_are_known(Reader& reader, Expression shape) {
  read_application(shape.root);
  if (shape.root.kind == Kind::call && shape.root.text.ends_with("[]"))
    shape.root.kind = Kind::display;
  for (Node& item : shape.root.children) {
    if (is_splice(item)) item = Node(item.children[0]);
  }
  return resolve_value(reader, shape);
}

/// Without quotes, YAML reads `[B, N]` as a list.
std::optional<Expression> shape_expression(Reader& reader, const yaml::Node* node) {
  if (!node || node->kind != yaml::Node::Kind::sequence) return reader.expression(node, "a shape");
  std::vector<std::string> sizes;
  for (const Text& size : reader.texts(node, "a shape")) sizes.push_back(size.value);
  return reader.generated(fmt::format("[{}]", fmt::join(sizes, ", ")), reader.at(*node));
}

}  // namespace

void read_shape(Signature& signature, std::size_t tensor) {
  Reader& reader = signature.reader;
  const yaml::Node* node = signature.tensors[tensor]["shape"];
  std::optional<Expression> shape = shape_expression(reader, node);
  if (!shape || !names_are_known(reader, *shape)) return;
  TensorForm& form = reader.program.tensors[tensor];
  form.shape_text = shape->text.value;
  const std::vector<Node>& items = shape->root.children;
  if (is_list(shape->root)) {
    for (const Node& item : items) {
      tensor_at(reader.op, tensor)
          .axes.push_back(is_splice(item)           ? "..."
                          : item.kind == Kind::name ? item.text
                                                    : "");
    }
  }
  if (!is_list(shape->root) || std::ranges::any_of(items, is_splice))
    return ShapeWriter(signature, tensor).write(*shape, signature.guard(tensor));
  DeclaredShape declared{.text = shape->text.value, .location = shape->location};
  for (const Node& item : items) {
    declared.sizes.push_back({shape->text, item, shape->location, shape->generated});
    if (!resolve_value(reader, declared.sizes.back())) return;
  }
  form.shape = std::move(declared);
}

}  // namespace poolcheck::spec::parametric
