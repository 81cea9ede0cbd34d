#include <fmt/format.h>

#include <algorithm>

#include "spec/parametric/costs.hpp"
#include "spec/parametric/reader.hpp"

namespace poolcheck::spec::parametric {
namespace {

/// Bounds what families and splices can make of a small signature.
constexpr std::size_t kMaxRules = 2000;

/// A key that is true, false or a condition. Gives whether it can be true.
bool read_switch(Reader& reader, const yaml::Node* node, std::string_view what,
                 std::optional<Expression>& condition) {
  if (!node) return false;
  const Literal value = reader.literal(*node).value_or(Literal{false});
  if (const auto* flag = value.get<bool>()) return *flag;
  condition = reader.expression(node, what);
  if (condition && !resolve_value(reader, *condition)) condition.reset();
  return true;
}

/// Reads when each tensor exists, and which are written.
void read_effects(Signature& signature) {
  Reader& reader = signature.reader;
  OpSpec& op = reader.op;
  for (std::size_t i = 0; i < signature.tensors.size(); ++i) {
    const Fields& fields = signature.tensors[i];
    TensorSpec& tensor = tensor_at(op, i);
    TensorForm& form = reader.program.tensors[i];
    const char* presence = i < op.inputs.size() ? "optional" : "nullable";
    tensor.optional |=
        read_switch(reader, fields[presence], fmt::format("'{}'", presence), form.present);
    tensor.write_only = reader.flag(fields["write_only"], "'write_only'");
    tensor.mutated =
        read_switch(reader, fields["mutated"], "'mutated'", form.written) || tensor.write_only;
    if (i >= op.inputs.size() && tensor.optional && !form.present) tensor.optional = false;
    const Text* alias = reader.text(fields["alias"], "'alias'");
    if (!alias || !reader.is_among(*alias, declared_names(op.inputs), "an input")) continue;
    const std::size_t input = *reader.program.tensor_slot(alias->value);
    form.alias = input;
    if (op.inputs[input].mutated && !reader.program.tensors[input].written) tensor.alias_of = input;
  }
}

/// An input is passed as a tensor or as a number, never as both.
void add_member_rules(Signature& signature) {
  for (std::size_t i = 0; i < signature.reader.op.inputs.size(); ++i) {
    const TensorSpec& input = signature.reader.op.inputs[i];
    const yaml::Node* type = signature.tensors[i]["type"];
    if (!type || !signature.reader.program.param_slot(scalar_name(input.name))) continue;
    signature.add_rule(fmt::format("{} is None or {} is None", input.name, scalar_name(input.name)),
                       input.location);
    if (!mentions(type, "None"))
      signature.add_rule(fmt::format("present({})", input.name), input.location);
  }
}

/// Each `let` becomes the rule `name == value`, after those that it reads.
void read_lets(Reader& reader, const yaml::Node* lets) {
  std::map<int, Expression> waiting;
  for (const auto& [name, node] : lets ? lets->entries : std::span<const yaml::Entry>()) {
    std::optional<Expression> let = reader.expression(node.get(), "a let");
    if (let && resolve_value(reader, *let))
      waiting.emplace(*reader.program.symbol_slot(name.value), std::move(*let));
  }
  const auto is_ready = [&](const auto& let) {
    bool ready = true;
    expr::walk(let.second.root, [&](const expr::Node& node) {
      ready &= node.kind != expr::Kind::name || !waiting.contains(node.slot);
    });
    return ready;
  };
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, is_ready);
    if (next == waiting.end()) {
      const auto& [slot, let] = *waiting.begin();
      return reader.report("unbound-name", let.location,
                           fmt::format("the let '{}' needs a let that depends on itself",
                                       reader.program.names[slot]),
                           "define one of them from indices and params alone");
    }
    Expression& rule = reader.program.rules.emplace_back(std::move(next->second));
    expr::Node equation{
        .kind = expr::Kind::compare, .span = rule.root.span, .relations = {expr::Relation::eq}};
    equation.children.push_back({.kind = expr::Kind::name,
                                 .span = rule.root.span,
                                 .text = reader.program.names[next->first],
                                 .slot = next->first});
    equation.children.push_back(std::move(rule.root));
    rule.root = std::move(equation);
    rule.is_definition = true;
    waiting.erase(next);
  }
}

/// In this order, a call's rules seldom wait for each other.
void read_shapes_and_rules(Signature& signature, const Fields& fields) {
  Reader& reader = signature.reader;
  const std::size_t inputs = reader.op.inputs.size();
  read_record_params(signature);
  add_member_rules(signature);
  for (std::size_t i = 0; i < inputs; ++i) read_shape(signature, i);
  read_lets(reader, fields["let"]);
  for (const yaml::NodePtr& item : reader.items(fields["shape_rules"], "'shape_rules'")) {
    std::optional<Expression> rule = reader.expression(item.get(), "a rule");
    if (rule && resolve_condition(reader, *rule)) reader.program.rules.push_back(std::move(*rule));
  }
  for (std::size_t i = 0; i < inputs; ++i) read_contents(signature, i);
  for (std::size_t i = inputs; i < signature.tensors.size(); ++i) read_shape(signature, i);
}

void read_costs(Reader& reader, const yaml::Entry& entry) {
  const int errors = reader.errors();
  const Location where = reader.op.flops_location = reader.op.bytes_location = reader.at(entry.key);
  const Fields fields =
      reader.fields(entry.value.get(), keys::kParametricRoofline, where, "'roofline'");
  if (reader.errors() > errors) return;
  if (!fields["func"] == !fields["flops"] || (fields["func"] && fields["bytes"])) {
    return reader.report(fields["func"] ? "invalid-value" : "missing-key", where,
                         "'roofline' needs either 'flops' or 'func'",
                         "give 'flops', and 'bytes' if the tensors' sizes do not give them");
  }
  if (const Text* func = reader.text(fields["func"], "'func'")) {
    reader.op.flops_location = reader.op.bytes_location = reader.at(*func);
    if (CostFunction function = cost_function(func->value)) {
      reader.program.roofline = Roofline{.function = std::move(function)};
    } else {
      reader.program.unknown_func = func->value;
    }
    return;
  }
  std::optional<Expression> flops = reader.expression(fields["flops"], "'flops'");
  std::optional<Expression> bytes = reader.expression(fields["bytes"], "'bytes'");
  const bool flops_known = flops && resolve_value(reader, *flops);
  const bool bytes_known = !fields["bytes"] || (bytes && resolve_value(reader, *bytes));
  if (!flops_known || !bytes_known) return;
  reader.op.flops_location = flops->location;
  if (bytes) reader.op.bytes_location = bytes->location;
  reader.program.roofline = Roofline{.flops = std::move(*flops), .bytes = std::move(bytes)};
}

}  // namespace

const Index* Signature::index(const std::string& name) const {
  const auto found = indices.find(name);
  return found == indices.end() ? nullptr : &found->second;
}

Expression* Signature::add_rule(std::string text, const Location& where) {
  std::vector<Expression>& rules = reader.program.rules;
  if (rules.size() >= kMaxRules) {
    reader.report(
        "limit-exceeded", reader.op.rules_location,
        fmt::format("the signature makes more than {} rules, which is the limit", kMaxRules),
        "use fewer cases and splices");
    return nullptr;
  }
  std::optional<Expression> rule = reader.generated(std::move(text), where);
  return rule && resolve_value(reader, *rule) ? &rules.emplace_back(std::move(*rule)) : nullptr;
}

std::string Signature::guard(std::size_t tensor) const {
  const TensorSpec& spec = tensor_at(reader.op, tensor);
  return spec.optional ? spec.name + " is None or " : "";
}

bool is_parametric(const yaml::Node& entry, bool among_others) {
  const yaml::Node* signature = entry.find("signature");
  const yaml::Node* rows = entry.find("workloads");
  const auto has = [](const yaml::Node* node, const char* key) { return node && node->find(key); };
  const auto some_row_has = [&](const char* key) {
    return rows && std::ranges::any_of(
                       rows->items, [&](const yaml::NodePtr& row) { return has(row.get(), key); });
  };
  if (has(signature, "forall") || has(signature, "let") || has(signature, "types") ||
      has(&entry, "forall") || some_row_has("dtype_cases")) {
    return true;
  }
  // An op with neither inputs nor indices has only what it lacks to show.
  return !some_row_has("dtypes") && !entry.find("source") && !has(entry.find("roofline"), "vars") &&
         (among_others ||
          (has(signature, "outputs") && !has(signature, "inputs") && some_row_has("label")));
}

void read_entry(Reader& reader, const yaml::Node& entry, const Adts& adts) {
  OpSpec& op = reader.op;
  const std::optional<EntryFields> parts =
      read_header(reader, entry, keys::kParametricEntry, keys::kParametricSignature);
  if (!parts) return;
  Signature signature{.reader = reader, .adts = adts, .families = parts->signature["types"]};
  if (!declare_names(signature, parts->signature)) return;
  const int errors = reader.errors();
  read_effects(signature);
  if (op.outputs.empty() && std::ranges::none_of(op.inputs, &TensorSpec::mutated)) {
    return reader.report("missing-key", op.rules_location,
                         "the op has no output, and writes no input",
                         "add 'outputs:', or mark the input that it writes with 'mutated: true'");
  }
  const bool bindable = read_dtypes(signature, parts->signature["dtype_combos"]);
  read_shapes_and_rules(signature, parts->signature);
  reader.program.faulty_rules = reader.errors() > errors;
  if (bindable) read_rows(signature, parts->entry["workloads"]);
  read_check(reader, parts->entry["check"]);
  const yaml::Node* roofline = parts->entry["roofline"];
  if (roofline && reader.check_size(*roofline, "'roofline'"))
    read_costs(reader, *parts->entry.entry("roofline"));
  if (bindable) op.program = std::make_shared<const Program>(std::move(reader.program));
}

}  // namespace poolcheck::spec::parametric
