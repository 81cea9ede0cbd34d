#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;

std::string symbol_of(const Node& size) { return size.kind == Kind::name ? size.text : ""; }

/// Takes the axes from `x.shape == (A, B)`, also after a guard such as `x is None or`.
void name_from_rule(Reader& reader, const Node& rule) {
  const auto tests_presence = [](const Node& guard) {
    return guard.kind == Kind::compare && guard.relations[0] == expr::Relation::is;
  };
  if (rule.kind == Kind::logical_or && rule.children.size() == 2 &&
      tests_presence(rule.children[0]))
    name_from_rule(reader, rule.children[1]);
  if (rule.kind == Kind::logical_and) {
    for (const Node& part : rule.children) name_from_rule(reader, part);
  }
  if (!rule.is_equation() || !rule.children[0].is_shape_of_name()) return;
  const int tensor = rule.children[0].children[0].slot;
  const Node& shape = rule.children[1];
  if (tensor >= reader.program.first_param() || !tensor_at(reader.op, tensor).axes.empty()) return;
  std::vector<std::string>& axes = tensor_at(reader.op, tensor).axes;
  if (shape.kind == Kind::display) {
    for (const Node& size : shape.children) axes.push_back(symbol_of(size));
  } else if (shape.is_shape_of_name() && shape.children[0].slot < reader.program.first_param()) {
    axes = tensor_at(reader.op, shape.children[0].slot).axes;
  }
}

}  // namespace

void name_axes(Reader& reader) {
  const std::vector<TensorForm>& tensors = reader.program.tensors;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].shape) continue;
    std::vector<std::string>& axes = tensor_at(reader.op, i).axes;
    if (tensors[i].shape->any_leading) axes.emplace_back("...");
    for (const Expression& size : tensors[i].shape->sizes) axes.push_back(symbol_of(size.root));
  }
  // The second pass serves a tensor that follows one that comes later.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Expression& rule : reader.program.rules) name_from_rule(reader, rule.root);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].shape && tensors[i].shape->same_as)
        tensor_at(reader.op, i).axes = tensor_at(reader.op, *tensors[i].shape->same_as).axes;
    }
  }
}

}  // namespace poolcheck::spec
