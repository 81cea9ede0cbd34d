// An input's `values` and `requires`.

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spec/parametric/generators.hpp"
#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::parametric {
namespace {

/// Reads a call of one of the table's rows. The root's slot is that row.
template <class Row>
std::optional<Expression> read_call(Reader& reader, const yaml::Node* node,
                                    std::span<const Row> table, std::string_view what) {
  std::optional<Expression> call = reader.expression(node, fmt::format("a {}", what));
  if (!call) return std::nullopt;
  expr::Node& root = call->root;
  const auto row = std::ranges::find(table, root.text, &Row::name);
  if (root.kind != expr::Kind::call || row == table.end()) {
    std::vector<std::string> names;
    for (const Row& one : table) names.emplace_back(one.name);
    reader.report(
        "unsupported-dialect", call->location,
        fmt::format("poolcheck does not know the {} '{}'", what,
                    root.kind == expr::Kind::call ? root.text : call->text.value),
        did_you_mean(root.text, names, fmt::format("it knows {}", fmt::join(names, ", "))));
    return std::nullopt;
  }
  if (root.children.size() != row->arguments) {
    reader.report("invalid-form", call->location,
                  fmt::format("'{}' takes {} arguments, not {}", root.text, row->arguments,
                              root.children.size()),
                  "give each by position");
    return std::nullopt;
  }
  // Only the arguments are expressions.
  root.kind = expr::Kind::display;
  root.slot = static_cast<int>(row - table.begin());
  return resolve_value(reader, *call) ? call : std::nullopt;
}

}  // namespace

void read_contents(Signature& signature, std::size_t input) {
  Reader& reader = signature.reader;
  const Fields& fields = signature.tensors[input];
  TensorForm& form = reader.program.tensors[input];
  if (fields["requires"] && !fields["values"]) {
    reader.report("missing-key", reader.at(*fields["requires"]),
                  "'requires' needs 'values' beside it", "add the generator whose result it tests");
  }
  ValueForm values{.generator = read_call(reader, fields["values"], generators(), "generator")};
  if (!values.generator) return;
  values.location = values.generator->location;
  for (const yaml::NodePtr& item : reader.items(fields["requires"], "'requires'")) {
    std::optional<Expression> call = read_call(reader, item.get(), requirements(), "requirement");
    if (!call) continue;
    form.determined |= requirements()[call->root.slot].determines;
    values.requirements.push_back(std::move(*call));
  }
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const expr::Node& argument : values.generator->root.children)
    arguments.push_back("(" + values.generator->part(argument.span) + ")");
  const std::string shape =
      fmt::vformat(generators()[values.generator->root.slot].shape, arguments);
  if (Expression* rule = signature.add_rule(
          fmt::format("{}{}.shape == {}", signature.guard(input), form.name, shape),
          values.location)) {
    rule->is_definition = true;
  }
  form.values = std::move(values);
}

}  // namespace poolcheck::spec::parametric
