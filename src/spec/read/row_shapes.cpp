// Shapes that a classic row does not spell out.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

/// How TileOPs' benchmarks build a matrix product's inputs from a row's keys.
struct Convention {
  std::string_view input;
  std::string_view shape;
};
constexpr auto kConventions = std::to_array<Convention>({
    {"a", "[k, m] if trans_a else [m, k]"},
    {"b", "[n, k] if trans_b else [k, n]"},
    {"scale_a",
     "[1, 1] if scale_mode == 'per_tensor' else scale_mode == 'block128' and [m, (k + 127) // "
     "128]"},
    {"scale_b",
     "[1, 1] if scale_mode == 'per_tensor' else scale_mode == 'block128' and [n, (k + 127) // "
     "128]"},
});

/// The inputs that a call of `broadcast_shapes` in a rule joins, for each such call.
std::vector<std::vector<std::size_t>> broadcast_groups(const Reader& reader) {
  std::vector<std::vector<std::size_t>> groups;
  for (const Expression& rule : reader.program.rules) {
    expr::walk(rule.root, [&](const expr::Node& call) {
      if (call.kind != expr::Kind::call || call.text != "broadcast_shapes") return;
      std::vector<std::size_t>& group = groups.emplace_back();
      for (const expr::Node& argument : call.children) {
        if (argument.is_shape_of_name() && argument.children[0].slot < std::ssize(reader.op.inputs))
          group.push_back(argument.children[0].slot);
      }
    });
  }
  return groups;
}

/// Whether the input's own declaration, or an equation, can give its shape.
bool has_defined_shape(const Program& program, std::size_t input) {
  bool defined = program.tensors[input].shape.has_value();
  for (const Expression& rule : program.rules) {
    expr::walk(rule.root, [&](const expr::Node& node) {
      if (!node.is_equation()) return;
      for (const expr::Node& side : node.children)
        defined |= side.is_shape_of_name() && side.children[0].slot == static_cast<int>(input);
    });
  }
  return defined;
}

}  // namespace

Shape evaluate_in_row(const Reader& reader, const yaml::Node& row, expr::Node shape,
                      std::set<std::string>& used_keys) {
  expr::Slots slots;
  std::vector<std::string> names;
  const expr::Unresolved unresolved =
      expr::resolve(shape, [&](const expr::Node& name, bool) -> std::optional<int> {
        const auto param = std::ranges::find(reader.op.params, name.text, &ParamSpec::name);
        if (const yaml::Node* value = row.find(name.text)) {
          slots.emplace_back(expr::Value(yaml::to_literal(*value)));
        } else if (param != reader.op.params.end() && param->default_value) {
          slots.emplace_back(expr::Value(*param->default_value));
        } else {
          return std::nullopt;
        }
        names.push_back(name.text);
        return static_cast<int>(slots.size()) - 1;
      });
  if (!unresolved.names.empty())
    throw expr::Fault(fmt::format("the workload has no key '{}'", unresolved.names[0]->text));
  if (!unresolved.misuses.empty()) throw expr::Fault(unresolved.misuses[0].what());
  expr::Budget budget;
  Shape sizes = expr::evaluate(shape, slots, budget).as_shape();
  if (std::ranges::any_of(sizes, [](std::int64_t size) { return size < 0; }))
    throw expr::Fault("a size is negative");
  used_keys.insert(names.begin(), names.end());
  return sizes;
}

void apply_conventions(const Reader& reader, const yaml::Node& node, Row& row,
                       std::set<std::string>& used_keys) {
  for (const Convention& convention : kConventions) {
    const std::optional<int> input =
        reader.program.slot(convention.input, 0, std::ssize(reader.op.inputs));
    if (!input || row.shapes[*input] || reader.program.tensors[*input].shape) continue;
    try {
      row.shapes[*input] = evaluate_in_row(reader, node, expr::parse(convention.shape), used_keys);
    } catch (const std::runtime_error&) {
      continue;  // The row does not follow this convention.
    }
  }
}

void share_broadcast_shapes(Reader& reader) {
  std::vector<Row>& rows = reader.program.rows;
  for (const std::vector<std::size_t>& group : broadcast_groups(reader)) {
    const auto is_given = [&](std::size_t input) {
      return std::ranges::any_of(rows,
                                 [&](const Row& row) { return row.shapes[input].has_value(); });
    };
    if (std::ranges::count_if(group, is_given) != 1) continue;
    const std::size_t given = *std::ranges::find_if(group, is_given);
    for (const std::size_t input : group) {
      if (reader.op.inputs[input].optional || has_defined_shape(reader.program, input)) continue;
      for (Row& row : rows) {
        if (!row.stray_keys && row.own_keys.empty()) row.shapes[input] = row.shapes[given];
      }
    }
  }
}

}  // namespace poolcheck::spec
