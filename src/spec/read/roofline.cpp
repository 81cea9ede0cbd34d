#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "spec/expr/evaluate.hpp"
#include "spec/expr/functions.hpp"
#include "spec/expr/tokens.hpp"
#include "spec/read/reader.hpp"

namespace poolcheck::spec {
namespace {

using expr::Kind;
using expr::Node;

/// TileOPs' Python formula for a binary op: `flops` for each element of the broadcast result, and
/// the bytes of both operands and the result.
struct BinaryFormula {
  std::string_view op;
  int flops;
  bool gives_bool = false;
};
constexpr auto kBinaryFormulas = std::to_array<BinaryFormula>({
    {"add", 2},
    {"sub", 2},
    {"mul", 1},
    {"div", 1},
    {"remainder", 4},
    {"pow", 3},
    {"floor_divide", 2},
    {"lerp", 3},
    {"maximum", 1},
    {"minimum", 1},
    {"eq", 1, true},
    {"ne", 1, true},
    {"gt", 1, true},
    {"lt", 1, true},
    {"ge", 1, true},
    {"le", 1, true},
    {"logical_and", 3, true},
    {"logical_or", 3, true},
    {"bitwise_and", 1},
    {"bitwise_or", 1},
    {"bitwise_xor", 1},
});

/// The first part of `flops` or `bytes` that is not arithmetic on numbers.
const Node* beyond_arithmetic(const Node& node, const Program& program) {
  bool plain = node.kind == Kind::constant || node.kind == Kind::unary ||
               node.kind == Kind::binary || node.kind == Kind::conditional ||
               node.kind == Kind::logical_and || node.kind == Kind::logical_or;
  if (node.kind == Kind::name) plain = node.slot >= program.first_param();
  if (node.kind == Kind::call) plain = expr::functions()[node.slot].numeric;
  if (node.kind == Kind::compare) plain = std::ranges::max(node.relations) < expr::Relation::is;
  if (!plain) return &node;
  for (const Node& child : node.children) {
    if (const Node* found = beyond_arithmetic(child, program)) return found;
  }
  return nullptr;
}

/// Resolves a roofline against what it may see: inputs, params, `elem_bytes` and earlier vars.
class Synthesizer {
 public:
  Synthesizer(Reader& reader, std::span<const yaml::Entry> vars)
      : reader_(reader), program_(reader.program), vars_(vars) {}

  /// Gives the var a slot even if it is faulty, so that its uses are not findings too.
  std::optional<Roofline::Var> var(const yaml::Entry& entry) {
    std::optional<Expression> value = reader_.expression(entry.value.get(), "a var");
    const bool resolved = value && resolve(*value) && reader_.check_name(entry.key);
    const std::string& name = entry.key.value;
    if (program_.slot(name, 0, std::ssize(reader_.op.inputs)) || program_.param_slot(name) ||
        name == "elem_bytes") {
      reader_.report("name-clash", reader_.at(entry.key),
                     fmt::format("the var '{}' hides a name that the roofline already has", name),
                     "rename the var");
    }
    const int slot = program_.add_slot(name);
    return resolved ? std::optional(Roofline::Var{name, std::move(*value), slot}) : std::nullopt;
  }

  std::optional<Expression> formula(const yaml::Node* node, std::string_view what) {
    std::optional<Expression> value = reader_.expression(node, what);
    if (!value || !resolve(*value)) return std::nullopt;
    const Node* part = beyond_arithmetic(value->root, program_);
    if (!part) return value;
    const bool tensor = part->kind == Kind::name;
    reader_.report("invalid-form", value->locate(reader_.source, part->span),
                   fmt::format("{} is arithmetic on numbers, so it cannot hold '{}'", what,
                               value->part(part->span)),
                   fmt::format("compute it in 'vars', as in size: \"{}\"",
                               tensor ? fmt::format("product({}.shape)", part->text)
                                      : value->part(part->span)));
    return tensor ? std::nullopt : value;
  }

  bool resolve(Expression& expression) {
    const expr::Unresolved unresolved = resolve_names(
        reader_, expression,
        [&](const Node& name, bool as_tensor) { return lookup(name.text, as_tensor); });
    for (const Node* name : unresolved.names) {
      if (reader_.options.bind_shape_symbols && program_.faulty_rules &&
          reader_.may_be_lost(name->text))
        continue;
      if (reported_.insert(name->text).second)
        report_unbound(name->text, expression.locate(reader_.source, name->span));
    }
    expr::walk(expression.root, [&](const Node& node) {
      if (node.kind != Kind::binary || node.text != "^" || node.children[1].kind != Kind::constant)
        return;
      reader_.report("invalid-form", expression.locate(reader_.source, node.span),
                     "'^' is exclusive or, not a power", "write '**'");
    });
    return unresolved.names.empty() && unresolved.misuses.empty();
  }

 private:
  [[nodiscard]] std::optional<int> lookup(const std::string& name, bool as_tensor) const {
    if (const auto var = program_.slot(name, program_.elem_bytes_slot, std::ssize(program_.names)))
      return var;
    if (const auto param = program_.param_slot(name)) return param;
    if (!reader_.options.bind_shape_symbols)
      return program_.slot(name, 0, std::ssize(reader_.op.inputs));
    const std::optional<int> tensor = program_.tensor_slot(name);
    const std::optional<int> symbol = program_.symbol_slot(name);
    return (tensor && as_tensor) || !symbol ? tensor : symbol;
  }

  /// How a var can compute a shape symbol: `input.shape[2]`, or "".
  [[nodiscard]] std::string source_of(const std::string& symbol) const {
    for (std::size_t i = 0; i < reader_.op.inputs.size(); ++i) {
      const std::optional<DeclaredShape>& shape = program_.tensors[i].shape;
      if (!shape || reader_.op.inputs[i].optional) continue;
      for (std::ptrdiff_t axis = 0; axis < std::ssize(shape->sizes); ++axis) {
        const Node& size = shape->sizes[axis].root;
        if (size.kind != Kind::name || size.text != symbol) continue;
        return fmt::format("{}.shape[{}]", program_.names[i],
                           shape->any_leading ? axis - std::ssize(shape->sizes) : axis);
      }
    }
    return "";
  }

  void report_unbound(const std::string& name, const Location& where) {
    constexpr std::string_view kFlag = "pass --bind-shape-symbols";
    const auto later =
        std::ranges::find_if(vars_, [&](const yaml::Entry& var) { return var.key.value == name; });
    std::string why;
    std::string fix;
    if (later != vars_.end()) {
      why = fmt::format(": it is used before its var on line {}", reader_.at(later->key).line);
      fix = "move that var above its first use";
    } else if (program_.symbol_slot(name)) {
      const std::string source = source_of(name);
      why = ", which does not see shape symbols";
      fix = source.empty()
                ? fmt::format("compute {} in 'vars' from the inputs and params, or {}", name, kFlag)
                : fmt::format("add `{}: \"{}\"` at the top of 'vars', or {}", name, source, kFlag);
    } else if (program_.tensor_slot(name)) {
      why = ", which does not see outputs";
      fix = fmt::format("compute the size from the inputs and params, or {}", kFlag);
    } else {
      std::vector<std::string> visible = program_.names;
      std::erase_if(visible, [&](const std::string& other) { return !lookup(other, false); });
      fix = unbound_fix(name, visible, fmt::format("define {} in 'vars'", name));
    }
    reader_.report("unbound-name", where,
                   fmt::format("'{}' is not bound in the roofline{}", name, why), fix);
  }

  Reader& reader_;
  Program& program_;
  std::span<const yaml::Entry> vars_;
  std::set<std::string> reported_;
};

void read_func(Reader& reader, const Text& func) {
  const Location where = reader.op.flops_location = reader.op.bytes_location = reader.at(func);
  std::string name = func.value;
  std::erase_if(name, [](char c) { return c == '.' || c == ':'; });
  if (!expr::is_identifier(name)) {
    reader.report("invalid-value", where, "'func' must be the dotted name of a Python function",
                  "write a formula under 'flops' and 'bytes' instead");
    return;
  }
  const auto* known = std::ranges::find_if(kBinaryFormulas, [&](const BinaryFormula& formula) {
    return func.value == fmt::format("tileops.perf.formulas.{}_fwd_roofline", formula.op);
  });
  if (known == kBinaryFormulas.end() || reader.op.inputs.size() != 2) {
    reader.program.unknown_func = func.value;
    return;
  }
  const std::string& a = reader.op.inputs[0].name;
  const std::string& b = reader.op.inputs[1].name;
  const std::string total = fmt::format("product(broadcast_shapes({}.shape, {}.shape))", a, b);
  auto flops = reader.generated(fmt::format("{} * {}", known->flops, total), where);
  auto bytes = reader.generated(fmt::format("({}.numel() + {}.numel()) * elem_bytes + {} * {}", a,
                                            b, total, known->gives_bool ? "1" : "elem_bytes"),
                                where);
  Synthesizer synthesizer(reader, {});
  if (flops && bytes && synthesizer.resolve(*flops) && synthesizer.resolve(*bytes)) {
    reader.program.roofline = {{}, std::move(*flops), std::move(bytes)};
  }
}

void read_inline(Reader& reader, const Fields& fields) {
  const int errors = reader.errors();
  const std::span<const yaml::Entry> vars = reader.entries(fields["vars"], "'vars'");
  if (reader.errors() > errors) return;
  Synthesizer synthesizer(reader, vars);
  Roofline roofline;
  for (const yaml::Entry& entry : vars) {
    if (auto var = synthesizer.var(entry)) roofline.vars.push_back(std::move(*var));
  }
  std::optional<Expression> flops = synthesizer.formula(fields["flops"], "'flops'");
  std::optional<Expression> bytes = synthesizer.formula(fields["bytes"], "'bytes'");
  reader.op.flops_location = reader.at(*fields["flops"]);
  reader.op.bytes_location = reader.at(*fields["bytes"]);
  if (!flops || !bytes || roofline.vars.size() < vars.size()) return;
  roofline.flops = std::move(*flops);
  roofline.bytes = std::move(*bytes);
  reader.program.roofline = std::move(roofline);
}

}  // namespace

void read_roofline(Reader& reader, const yaml::Entry& roofline) {
  const int errors = reader.errors();
  const Location where = reader.op.flops_location = reader.op.bytes_location =
      reader.at(roofline.key);
  const Fields fields = reader.fields(roofline.value.get(), keys::kRoofline, where, "'roofline'");
  if (fields["func"] && (fields["flops"] || fields["bytes"] || fields["vars"])) {
    reader.report("invalid-value", reader.at(fields.entry("func")->key),
                  "'func' cannot stand beside 'vars', 'flops' or 'bytes'",
                  "keep either the function or the formulas");
  } else if (const Text* func = reader.text(fields["func"], "'func'")) {
    read_func(reader, *func);
  } else if (fields["flops"] && fields["bytes"]) {
    read_inline(reader, fields);
  } else if (reader.errors() == errors) {
    reader.report("missing-key", where,
                  fmt::format("'roofline' has no '{}'", fields["flops"] ? "bytes" : "flops"),
                  "give both 'flops' and 'bytes'");
  }
}

}  // namespace poolcheck::spec
