#include <fmt/format.h>

#include <algorithm>

#include "spec/read/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec {
namespace {

std::optional<DeclaredShape> shape_from_text(Reader& reader, const yaml::Node& node) {
  std::optional<Expression> whole = reader.expression(&node, "a shape");
  if (!whole) return std::nullopt;
  DeclaredShape shape{.text = node.text.value, .location = whole->location};
  const expr::Node& root = whole->root;
  if (root.kind == expr::Kind::call && root.text == "same_as" && root.children.size() == 1) {
    const std::string name = whole->part(root.children[0].span);
    shape.same_as = reader.program.tensor_slot(name);
    if (shape.same_as) return shape;
    reader.report("unbound-name", whole->locate(reader.source, root.children[0].span),
                  fmt::format("there is no tensor '{}'", name),
                  did_you_mean(name, reader.program.names, "name an input or an output"));
    return std::nullopt;
  }
  if (root.kind != expr::Kind::display || root.collection == expr::Type::set) {
    reader.report("invalid-value", shape.location,
                  "a shape must be a list of sizes, or same_as(tensor)",
                  fmt::format("write \"[{}]\"", shape.text));
    return std::nullopt;
  }
  for (const expr::Node& size : root.children)
    shape.sizes.push_back({whole->text, size, shape.location});
  return shape;
}

std::optional<DeclaredShape> shape_from_list(Reader& reader, const yaml::Node& node) {
  DeclaredShape shape{.location = reader.at(node)};
  for (const yaml::NodePtr& item : node.items) {
    std::optional<Expression> size = reader.expression(item.get(), "a size");
    if (!size) return std::nullopt;
    shape.text += (shape.text.empty() ? "" : ", ") + size->text.value;
    shape.sizes.push_back(std::move(*size));
  }
  shape.text = "[" + shape.text + "]";
  return shape;
}

std::optional<DeclaredShape> read_shape(Reader& reader, const yaml::Node& node) {
  std::optional<DeclaredShape> shape = node.kind == yaml::Node::Kind::sequence
                                           ? shape_from_list(reader, node)
                                           : shape_from_text(reader, node);
  if (shape && !shape->sizes.empty() && shape->sizes[0].root.kind == expr::Kind::ellipsis) {
    shape->any_leading = true;
    shape->sizes.erase(shape->sizes.begin());
  }
  return shape;
}

/// The rule that says the same as a constraint on `symbol`, or "".
std::string constraint_rule(const std::string& symbol, std::string text) {
  std::erase(text, ' ');
  if (text == "positive") return fmt::format("{} > 0", symbol);
  if (text == "even") return fmt::format("{} % 2 == 0", symbol);
  if (text == "power_of_2") return fmt::format("{0} > 0 and {0} & ({0} - 1) == 0", symbol);
  constexpr std::string_view kDivisible = "divisible_by";
  if (text.starts_with(kDivisible))
    return fmt::format("{} % {} == 0", symbol, text.substr(kDivisible.size()));
  if (text.empty() || text.find_first_not_of("0123456789|") != std::string::npos) return "";
  std::ranges::replace(text, '|', ',');
  return fmt::format("{} in [{}]", symbol, text);
}

void read_constraints(Reader& reader, const yaml::Node* constraints, const std::string& guard) {
  for (const yaml::Entry& entry : reader.entries(constraints, "'constraints'")) {
    const Text* text = reader.text(entry.value.get(), "a constraint");
    if (!text || !reader.check_name(entry.key)) continue;
    const std::string rule = constraint_rule(entry.key.value, text->value);
    if (rule.empty()) {
      reader.report("invalid-value", reader.at(*text),
                    fmt::format("there is no constraint '{}'", text->value),
                    "write sizes joined by '|', power_of_2, divisible_by(k), even or positive");
    } else if (std::optional<Expression> parsed =
                   reader.generated(guard + rule, reader.at(entry.key))) {
      reader.program.rules.push_back(std::move(*parsed));
    }
  }
}

/// `mutated` is true, false or a condition. Gives whether some call writes the input.
bool read_mutated(Reader& reader, const yaml::Node* node, TensorForm& form) {
  if (!node) return false;
  const Literal value = reader.literal(*node).value_or(Literal{false});
  if (!value.get<bool>()) {
    form.written = reader.expression(node, "'mutated'");
    return true;
  }
  // TileOPs marks an activation's input as mutated, and means only the calls that ask for it.
  const auto is_switch = [](const ParamSpec& param) { return param.name == "inplace"; };
  if (*value.get<bool>() && reader.op.inputs.size() == 1 &&
      std::ranges::any_of(reader.op.params, is_switch)) {
    form.written = reader.generated("inplace", reader.at(*node));
  }
  return *value.get<bool>();
}

/// Reads all but the dtype, which may name a later tensor, and gives that one's text.
const Text* read_tensor(Reader& reader, const yaml::Entry& entry, TensorSpec& tensor,
                        TensorForm& form) {
  const Fields fields = reader.fields(entry.value.get(), keys::kTensor, tensor.location,
                                      fmt::format("the tensor '{}'", tensor.name));
  tensor.optional = reader.flag(fields["optional"], "'optional'");
  tensor.write_only = reader.flag(fields["write_only"], "'write_only'");
  tensor.mutated = read_mutated(reader, fields["mutated"], form) || tensor.write_only;
  form.present = reader.expression(fields["present"], "'present'");
  tensor.optional |= form.present.has_value();
  form.channels_last =
      reader.word(fields["layout"], "'layout'", {"contiguous", "channels_last"}) == "channels_last";
  if (const yaml::Node* shape = fields["shape"]) {
    form.shape = read_shape(reader, *shape);
    if (!form.shape) reader.lose(*shape);
    reader.program.faulty_rules |= !form.shape;
  }
  read_constraints(reader, fields["constraints"],
                   tensor.optional ? tensor.name + " is None or " : "");
  return reader.text(fields["dtype"], "'dtype'");
}

template <class Spec>
void declare(Reader& reader, std::span<const yaml::Entry> entries, std::vector<Spec>& specs) {
  for (const yaml::Entry& entry : entries) {
    reader.check_name(entry.key);
    reader.program.add_slot(entry.key.value);
    specs.push_back({.name = entry.key.value, .location = reader.at(entry.key)});
  }
}

}  // namespace

bool read_param(Reader& reader, const yaml::Entry& entry, ParamSpec& param,
                const std::vector<std::string>& records) {
  const Fields fields = reader.fields(entry.value.get(), keys::kParam, param.location,
                                      fmt::format("the param '{}'", param.name));
  param.kw_only = reader.flag(fields["kw_only"], "'kw_only'");
  if (const Text* type = reader.text(fields["type"], "'type'")) {
    try {
      param.type = parse_param_type(type->value, records);
    } catch (const expr::Error& error) {
      reader.report("invalid-type", *type, error);
    }
  }
  const yaml::Entry* given = fields.entry("default");
  const std::optional<Literal> value =
      given ? reader.param_value(param, *given->value) : std::nullopt;
  const bool sound = !param.type.text.empty() && (value || !given);
  // No workload is to blame for leaving out a param that is faulty.
  param.default_value = sound ? value : Literal{};
  return sound;
}

bool declare_arguments(Reader& reader, const Fields& signature) {
  OpSpec& op = reader.op;
  Program& program = reader.program;
  const int errors = reader.errors();
  const auto inputs = reader.entries(signature["inputs"], "'inputs'");
  const auto outputs = reader.entries(signature["outputs"], "'outputs'");
  const auto params = reader.entries(signature["params"], "'params'");
  if (!signature["inputs"] || reader.errors() > errors) return false;
  const auto is_written = [](const yaml::Entry& input) {
    const auto is_true = [&](const char* key) {
      const yaml::Node* flag = input.value->find(key);
      return flag && flag->text.value != "false";
    };
    return is_true("mutated") || is_true("write_only");
  };
  if (outputs.empty() && std::ranges::none_of(inputs, is_written)) {
    reader.report(signature["outputs"] ? "invalid-value" : "missing-key",
                  signature["outputs"] ? reader.at(*signature["outputs"]) : op.rules_location,
                  "the op has no output, and writes no input",
                  "add 'outputs:', or mark the input that it writes with 'mutated: true'");
    return false;
  }
  declare(reader, inputs, op.inputs);
  declare(reader, outputs, op.outputs);
  for (const std::string& name : program.names) program.tensors.push_back({.name = name});
  declare(reader, params, op.params);
  program.first_symbol = program.end_of_symbols = static_cast<int>(program.names.size());
  for (const ParamSpec& param : op.params) {
    if (!program.tensor_slot(param.name)) continue;
    reader.report("name-clash", param.location,
                  fmt::format("'{}' is both a tensor and a param", param.name),
                  "rename one of them");
  }
  return reader.errors() == errors;
}

bool read_signature(Reader& reader, const Fields& signature) {
  OpSpec& op = reader.op;
  Program& program = reader.program;
  const auto inputs = reader.entries(signature["inputs"], "'inputs'");
  const auto outputs = reader.entries(signature["outputs"], "'outputs'");
  const auto params = reader.entries(signature["params"], "'params'");
  std::vector<const Text*> dtypes;
  for (std::size_t i = 0; i < program.tensors.size(); ++i) {
    const yaml::Entry& entry = i < inputs.size() ? inputs[i] : outputs[i - inputs.size()];
    dtypes.push_back(read_tensor(reader, entry, tensor_at(op, i), program.tensors[i]));
    // An output with an input's name is that input, written in place.
    const std::size_t namesake = *program.tensor_slot(entry.key.value);
    if (namesake != i) {
      tensor_at(op, i).alias_of = namesake;
      op.inputs[namesake].mutated = true;
      program.tensors[namesake].written.reset();
    }
    if (namesake != i && !program.tensors[i].shape) {
      program.tensors[i].shape = {.text = fmt::format("same_as({})", entry.key.value),
                                  .location = reader.at(entry.key),
                                  .same_as = namesake};
    }
  }
  bool sound = true;
  for (std::size_t i = 0; i < params.size(); ++i)
    sound &= read_param(reader, params[i], op.params[i]);
  return read_dtypes(reader, dtypes, signature.entry("dtype_combos")) && sound;
}

}  // namespace poolcheck::spec
