// The names of a signature: tensors, params, indices and lets.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "spec/expr/tokens.hpp"
#include "spec/parametric/reader.hpp"
#include "spec/suggest.hpp"

namespace poolcheck::spec::parametric {
namespace {

/// A param with a shape is a tensor that is given to the op's constructor.
bool is_tensor(const yaml::Entry& param) { return param.value->find("shape") != nullptr; }

void add_name(Reader& reader, const Text& name) {
  Program& program = reader.program;
  if (reader.check_name(name) && program.slot(name.value, 0, std::ssize(program.names))) {
    reader.report("name-clash", reader.at(name), fmt::format("'{}' is declared twice", name.value),
                  "rename one: tensors, params, indices and lets share their names");
  }
  program.add_slot(name.value);
}

void add_tensor(Signature& signature, const yaml::Entry& entry, bool input) {
  Reader& reader = signature.reader;
  add_name(reader, entry.key);
  const Location where = reader.at(entry.key);
  (input ? reader.op.inputs : reader.op.outputs)
      .push_back({.name = entry.key.value, .location = where});
  reader.program.tensors.push_back({.name = entry.key.value});
  const std::span<const keys::Key> known =
      input ? std::span<const keys::Key>(keys::kParametricInput) : keys::kParametricOutput;
  signature.tensors.push_back(reader.fields(entry.value.get(), known, where,
                                            fmt::format("the tensor '{}'", entry.key.value)));
}

/// An input's `type` says whether it may be None, and whether it may be a number.
void read_members(Signature& signature, std::size_t input) {
  Reader& reader = signature.reader;
  const Fields& fields = signature.tensors[input];
  const Text* text = reader.text(fields["type"], "'type'");
  if (!text) return;
  TensorSpec& tensor = reader.op.inputs[input];
  ParamSpec scalar{
      .name = scalar_name(tensor.name), .location = tensor.location, .default_value = Literal{}};
  try {
    const ParamType type = parse_param_type(text->value);
    std::vector<std::string> members;
    for (const ParamType& member :
         type.kind == ParamType::Kind::any_of ? type.items : std::vector{type}) {
      if (member.kind == ParamType::Kind::sequence) {
        return reader.report(
            "unsupported-dialect", reader.at(*text),
            fmt::format("'{}' is a {}, which poolcheck cannot pass", tensor.name, member.text),
            "write an entry with one input for each tensor of the list");
      }
      tensor.optional |= member.kind != ParamType::Kind::tensor;
      if (member.kind != ParamType::Kind::tensor && member.kind != ParamType::Kind::none)
        members.push_back(member.text);
    }
    if (members.empty()) return;
    scalar.type = parse_param_type(fmt::format("{} | None", fmt::join(members, " | ")));
  } catch (const expr::Error& error) {
    return reader.report("invalid-type", *text, error);
  }
  if (const yaml::Node* given = fields["default"])
    signature.scalar_defaults[tensor.name] = reader.param_value(scalar, *given).value_or(Literal{});
  add_name(reader, {scalar.name, text->offset, text->file});
  reader.op.params.push_back(std::move(scalar));
}

std::vector<Dtype> read_dtype_kind(Reader& reader, const Text& text, expr::TokenReader& tokens) {
  std::vector<Dtype> dtypes;
  tokens.expect("[");
  do {
    const expr::Token& word = tokens.expect_word("a dtype");
    const std::optional<Dtype> dtype =
        reader.dtype(word.text, reader.source.locate(text, word.span));
    if (dtype && std::ranges::count(dtypes, *dtype) == 0) dtypes.push_back(*dtype);
  } while (tokens.accept("|"));
  tokens.expect("]");
  return dtypes;
}

void read_kind(Reader& reader, const Text& text, Index& index) {
  try {
    expr::TokenReader tokens(text.value);
    const expr::Token& word = tokens.expect_word("a kind");
    if (word.text == "DType") {
      index.kind = IndexKind::dtype;
      index.dtypes = read_dtype_kind(reader, text, tokens);
    } else if (word.text == "Seq") {
      index.kind = IndexKind::sequence;
      tokens.expect("[");
      if (tokens.accept("Int") || tokens.accept("Dim")) return tokens.expect("]");
      return reader.report("unsupported-dialect", reader.at(text),
                           fmt::format("poolcheck does not know the kind {}", text.value),
                           "it knows Dim, Shape, Seq[Int] and DType[...]");
    } else if (word.text == "Shape") {
      index.kind = IndexKind::shape;
    } else if (word.text != "Dim") {
      throw expr::Error(fmt::format("there is no kind '{}'", word.text), word.span,
                        did_you_mean(word.text, {"Dim", "Shape", "DType", "Seq"},
                                     "use Dim, Shape, Seq[Int] or DType[...]"));
    }
    tokens.expect_end();
  } catch (const expr::Error& error) {
    reader.report("invalid-type", text, error);
  }
}

/// The rules on the fields of one constructor of a record, such as `alignment: Dim`.
void add_constructor_rules(Signature& signature, const std::string& param,
                           const yaml::Entry& constructor) {
  Reader& reader = signature.reader;
  const std::string guard =
      fmt::format("{0} is None or {0}.kind != '{1}' or ", param, constructor.key.value);
  std::map<std::string, std::string> fields;
  const yaml::Node* declared = constructor.value->find("fields");
  for (const auto& [name, value] : declared ? declared->entries : std::span<const yaml::Entry>()) {
    const std::string& field = fields[name.value] = fmt::format("{}.{}", param, name.value);
    const yaml::Node* type = value->find("type") ? value->find("type") : value.get();
    std::string choices = reader.string(type, "a field's type");
    std::ranges::replace(choices, '|', ',');
    if (choices == "Dim")
      signature.add_rule(fmt::format("{}{} >= 0", guard, field), reader.at(name));
    if (choices.starts_with('\''))
      signature.add_rule(fmt::format("{}{} in ({},)", guard, field, choices), reader.at(name));
  }
  if (const auto invariant =
          reader.expression(constructor.value->find("invariant"), "'invariant'")) {
    signature.add_rule(
        fmt::format("{}({})", guard, substituted(*invariant, invariant->root, fields)),
        invariant->location);
  }
}

}  // namespace

bool declare_names(Signature& signature, const Fields& fields) {
  Reader& reader = signature.reader;
  Program& program = reader.program;
  const int errors = reader.errors();
  const auto params = reader.entries(fields["params"], "'params'");
  for (const yaml::Entry& entry : reader.entries(fields["inputs"], "'inputs'"))
    add_tensor(signature, entry, true);
  for (const yaml::Entry& entry : params) {
    if (is_tensor(entry)) add_tensor(signature, entry, true);
  }
  for (const yaml::Entry& entry : reader.entries(fields["outputs"], "'outputs'"))
    add_tensor(signature, entry, false);

  std::vector<std::string> records;
  for (const auto& [name, adt] : signature.adts) records.push_back(name);
  for (const yaml::Entry& entry : params) {
    if (is_tensor(entry)) continue;
    add_name(reader, entry.key);
    reader.op.params.push_back({.name = entry.key.value, .location = reader.at(entry.key)});
    read_param(reader, entry, reader.op.params.back(), records);
  }
  for (std::size_t i = 0; i < reader.op.inputs.size(); ++i) read_members(signature, i);

  program.first_symbol = static_cast<int>(program.names.size());
  for (const yaml::Entry& entry : reader.entries(fields["forall"], "'forall'")) {
    Index& index = signature.indices[entry.key.value];
    index = {.location = reader.at(entry.key), .slot = static_cast<int>(program.names.size())};
    add_name(reader, entry.key);
    if (const Text* kind = reader.text(entry.value.get(), "a kind"))
      read_kind(reader, *kind, index);
  }
  program.end_of_indices = static_cast<int>(program.names.size());
  for (const yaml::Entry& entry : reader.entries(fields["let"], "'let'"))
    add_name(reader, entry.key);
  program.end_of_symbols = static_cast<int>(program.names.size());
  program.leading_slot = program.add_slot("...");
  program.elem_bytes_slot = program.add_slot("elem_bytes");
  return reader.errors() == errors;
}

void read_record_params(Signature& signature) {
  Reader& reader = signature.reader;
  for (const ParamSpec& param : reader.op.params) {
    const ParamType& type =
        param.type.kind == ParamType::Kind::any_of ? param.type.items[0] : param.type;
    const auto found = signature.adts.find(type.text);
    if (found == signature.adts.end()) continue;
    const Adt& adt = found->second;
    reader.op.other_sources.push_back(adt.source);
    reader.op.fingerprint = fingerprint(reader.op.fingerprint + entry_fingerprint(*adt.definition));
    if (!reader.check_size(*adt.definition, "the type")) continue;
    std::string kinds;
    for (const yaml::Entry& constructor : reader.entries(adt.definition->find("sum"), "'sum'")) {
      if (!reader.check_name(constructor.key)) continue;
      kinds += fmt::format("'{}', ", constructor.key.value);
      add_constructor_rules(signature, param.name, constructor);
    }
    signature.add_rule(fmt::format("{0} is None or {0}.kind in ({1})", param.name, kinds),
                       param.location);
  }
}

}  // namespace poolcheck::spec::parametric
